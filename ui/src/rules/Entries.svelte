<!-- Every entry of a tool's rule: in words, and also as code where the builder cannot show it. -->
<script lang="ts">
  import Pencil from "@lucide/svelte/icons/pencil";
  import Plus from "@lucide/svelte/icons/plus";
  import Trash from "@lucide/svelte/icons/trash-2";
  import type { RuleEntry, Tool, ToolEntries } from "../api/generated";
  import Button from "../components/Button.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import type { Look } from "../components/tones";
  import { go } from "../frame/route.svelte";
  import type { Editor } from "../tools/editor.svelte";
  import type { Start } from "./Builder.svelte";
  import Clauses from "./Clauses.svelte";
  import { LISTS } from "./lists";

  type Props = { server: string; tool: Tool; rule: ToolEntries; editor: Editor; onbuild: (start: Start) => void };

  let { server, tool, rule, editor, onbuild }: Props = $props();

  const onlyPlain = $derived(rule.entries.every(({ plain }) => plain));
  const isSpared = $derived(tool.words.some(({ kind, tone }) => kind === "condition" && tone === "allow"));
  const change = (entry: RuleEntry) => onbuild({ tool: tool.name, old: entry });
  const toFile = () => go({ screen: "server", server, tab: "policy", tool: tool.name });
</script>

{#snippet glyph({ icon: Glyph, tone }: Look)}
  <span class="glyph" data-tone={tone}><Glyph size={13} strokeWidth={2.4} /></span>
{/snippet}

{#snippet words(entry: RuleEntry, general = false)}
  {@render glyph(LISTS[entry.list])}
  <div class="words">
    <Message text={entry.words} />
    {#if !entry.plain}
      <pre class="wrap"><Text text={entry.code} lines /></pre>
    {:else if entry.message}
      <p class="faint small"><Text text="“{entry.message}”" /></p>
    {/if}
    {#if entry.list === "allow_if" && !tool.words.some(({ text }) => text === (general ? "All tools: " : "") + entry.words)}
      <p class="faint small">
        {tool.control.kind === "ask" ? "This does not apply to this tool" : "This matters only under Ask"}
      </p>
    {/if}
    {#if general}<p class="faint small">For every tool of this server</p>{/if}
  </div>
{/snippet}

{#snippet inFile()}<Button kind="quiet" icon={Pencil} label="Edit as code" onclick={toFile} />{/snippet}

<ul>
  {#each rule.entries as entry (`${entry.list} ${entry.index}`)}
    <li>
      {@render words(entry)}
      {#if entry.plain}
        <Button kind="quiet" icon={Pencil} label="Change this condition" onclick={() => change(entry)} />
      {:else}
        {@render inFile()}
      {/if}
      <Button
        kind="quiet"
        icon={Trash}
        label="Delete this condition"
        onclick={() => editor.removeEntry(tool.name, entry)}
      />
    </li>
  {/each}
  {#each rule.all_tools as entry, index (index)}
    <li>{@render words(entry, true)}{@render inFile()}</li>
  {/each}
</ul>
<Clauses clauses={tool.words.filter(({ kind }) => kind !== "condition")}>
  {#snippet after({ kind, brief })}
    {#if kind === "limit" && !brief}<button class="link" onclick={toFile}>Edit as code</button>{/if}
  {/snippet}
</Clauses>
<div class="actions">
  <Button icon={Plus} onclick={() => onbuild({ tool: tool.name })}>Add a condition</Button>
  {#if isSpared}
    <Button onclick={() => editor.alwaysAsk(tool.name)}>Always ask</Button>
  {/if}
  {#if onlyPlain && rule.entries.length}
    <Button kind="quiet" onclick={() => editor.removeEntries(tool.name, rule.entries)}>Remove conditions</Button>
  {/if}
</div>

<style>
  ul:empty {
    display: none;
  }

  li {
    display: flex;
    align-items: flex-start;
    padding: 2px 0;
  }

  .glyph {
    display: flex;
    flex: none;
    padding: 7px 8px 0 0;
    color: var(--tone);
  }

  .words {
    flex: 1;
    padding-top: 4px;
    overflow-wrap: anywhere;
  }

  pre {
    margin-top: 4px;
    padding: 6px 8px;
    border: 1px solid var(--line);
    border-radius: var(--radius-small);
    background: var(--surface);
  }

  .actions {
    display: flex;
    gap: 6px;
    margin-top: 4px;
  }
</style>
