<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Lock from "@lucide/svelte/icons/lock";
  import Undo from "@lucide/svelte/icons/rotate-ccw";
  import type { Control as Rule, Tool } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Risk from "../components/Risk.svelte";
  import Text from "../components/Text.svelte";
  import { Typed } from "../components/typed.svelte";
  import { go } from "../frame/route.svelte";
  import type { Start } from "../rules/Builder.svelte";
  import Clauses from "../rules/Clauses.svelte";
  import Entries from "../rules/Entries.svelte";
  import { BUILTIN, count } from "../text/format";
  import { visible } from "../text/visible";
  import Assessment from "./Assessment.svelte";
  import Control from "./Control.svelte";
  import type { Editor } from "./editor.svelte";
  import { KINDS } from "./groups";
  import Limit from "./Limit.svelte";
  import type { Rules } from "./rules.svelte";

  type Props = {
    server: string;
    tool: Tool;
    revision: number;
    editor: Editor;
    rules: Rules;
    open: boolean;
    ontoggle: () => void;
    onbuild: (start: Start) => void;
  };

  let { server, tool, revision, editor, rules, open, ontoggle, onbuild }: Props = $props();

  const control = $derived(tool.by_team ?? tool.control);
  const reason = new Typed(() => (control.kind === "deny" ? (control.reason ?? "") : ""));
  const set = (rule: Rule) => editor.setTool(tool.name, rule);

  /** A client lists its own tools, so none of them can be hidden. */
  const kinds = $derived(KINDS.filter((kind) => kind !== "hide" || server !== BUILTIN || control.kind === kind));
  const rule = $derived(rules.of(tool.name));
  const refused = $derived(control.kind === "deny" || control.kind === "hide");
  const general = $derived(tool.words.filter(({ kind, brief }) => kind === "general" && brief));
  const terms = $derived(tool.words.find(({ kind, brief }) => kind === "limit" && brief)?.brief ?? "");
  /** What neither the control nor the remarks beside the name say. */
  const beyond = $derived(tool.words.filter(({ kind, brief }) => kind !== "general" && kind !== "otherwise" && !brief));
  const sparing = $derived(beyond.find(({ kind, tone }) => kind === "condition" && tone === "allow"));
  const removed = $derived(tool.custom || tool.own_limit ? "the rule with its conditions and limits" : "the rule");

  $effect(() => (open ? rules.need(tool.name, revision) : undefined));
</script>

<div class={["tool", { open }]} role="group" aria-label={visible(tool.name)}>
  <button class="about" aria-expanded={open} onclick={ontoggle}>
    <span class="name">
      <span class="chevron faint"><ChevronRight size={13} /></span>
      <code class={["wrap", { faint: control.kind === "hide" }]}><Text text={tool.name} /></code>
      <Risk category={tool.assessment.category} />
      {#if tool.unreviewed}<Badge tone="ask" label="To review" />{/if}
      {#each new Map(general.map((clause) => [clause.brief, clause.text])) as [brief, text] (brief)}
        <span class="faint small" title={visible(text)}>· {brief}</span>
      {/each}
    </span>
    <span class={["faint small", open ? "wrap" : "one-line"]}>
      <Text
        text={open
          ? tool.description
          : tool.description
              .slice(0, 400)
              .replace(/[ \t\r\n]+/g, " ")
              .trim()}
        lines
      />
      {#if !tool.description}No description{/if}
    </span>
  </button>
  <div class="side">
    {#if tool.recent_calls}
      <button
        class="link faint small figures"
        title="In the last 24 hours"
        onclick={() => go({ screen: "history", filters: { server, tool: tool.name, since: Date.now() - 86_400_000 } })}
      >
        {count(tool.recent_calls, "call")}
      </button>
    {/if}
    {#if tool.by_team}
      <Badge icon={Lock} tone={control.kind} label={control.kind === "hide" ? "Hidden" : "Denied"} />
    {:else}
      <Control
        label="What {visible(tool.name)} may do"
        {kinds}
        value={control.kind}
        inherited={!tool.listed}
        onchoose={(kind) => editor.choose(tool, kind)}
      />
    {/if}
  </div>
  {#if tool.listed}
    <span class="reset">
      <Button
        kind="quiet"
        icon={Undo}
        label="Remove {removed}, and follow the default"
        onclick={() => editor.unlist(tool.name)}
      />
    </span>
  {/if}
  {#if control.kind === "limit"}
    <div class="detail">
      <Limit
        max={control.max}
        seconds={control.seconds}
        spent={tool.spent ?? 0}
        {terms}
        onchange={(max, seconds) => set({ kind: "limit", max, seconds })}
      />
    </div>
  {:else if control.kind === "deny" && tool.listed && !tool.by_team}
    <label class="detail">
      <span class="faint">Reason</span>
      <input
        placeholder="Tell the agent why, or what to do instead"
        bind:value={reason.text}
        onchange={() => reason.save((text) => set({ kind: "deny", reason: text.trim() || null }))}
        onblur={reason.leave}
      />
    </label>
  {/if}
  <!-- The control alone would promise the same fate for every call. -->
  {#if beyond.length && !open}
    <div class="detail summary">
      <Clauses clauses={beyond}>
        {#snippet after(clause)}
          {#if clause === sparing}<button class="link" onclick={() => editor.alwaysAsk(tool.name)}>
              Always ask
            </button>{/if}
        {/snippet}
      </Clauses>
    </div>
  {/if}
  {#if open}
    <div class="panels">
      <section class="well">
        <h3>Conditions{refused && rule?.entries.length ? ", which wait while no call can run" : ""}</h3>
        {#if rule}
          <Entries {server} {tool} {rule} {editor} {onbuild} />
        {:else}
          <p class="faint">{rules.failure?.message ?? "Loading…"}</p>
        {/if}
      </section>
      <section class="well">
        <h3>What could go wrong</h3>
        <Assessment {server} {tool} />
      </section>
    </div>
  {/if}
</div>

<style>
  .tool {
    --control: 26px;
    position: relative;
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: start;
    gap: 7px 16px;
    padding: 10px 27px 10px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .about {
    display: grid;
    gap: 1px;
    border-radius: 2px;
    outline-offset: 3px;
  }

  .name {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px 8px;
    min-height: 20px;
  }

  .chevron {
    position: absolute;
    top: 14px;
    left: 7px;
    display: flex;
  }

  .open .chevron {
    rotate: 90deg;
  }

  .name code {
    font-size: var(--text-body);
    font-weight: 700;
    line-height: 20px;
  }

  .tool:not(.open) .name code {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }

  .side {
    display: flex;
    align-items: center;
    gap: 14px;
    padding-top: 4px;
    white-space: nowrap;
  }

  .reset {
    position: absolute;
    top: 16px;
    right: 0;
    opacity: 0;
  }

  .reset :global(button) {
    outline-offset: -2px;
  }

  .tool:is(:hover, :focus-within) .reset {
    opacity: 1;
  }

  .detail {
    display: flex;
    flex-wrap: wrap;
    grid-column: 1 / -1;
    align-items: center;
    gap: 4px 8px;
    padding-bottom: 2px;
    font-size: var(--text-small);
    white-space: nowrap;
  }

  .detail > span {
    flex: none;
  }

  .summary {
    margin-top: -3px;
  }

  .summary button {
    margin-left: 4px;
    color: var(--ink);
    font-weight: 500;
  }

  .panels {
    display: grid;
    grid-column: 1 / -1;
    gap: 10px;
    padding: 2px 0 6px;
  }

  section {
    display: grid;
    align-content: start;
    gap: 7px;
    padding: 10px 12px 12px;
  }

  @media (min-width: 1100px) {
    .panels {
      grid-template-columns: 4fr 3fr;
    }
  }

  input {
    flex: 1;
    max-width: 380px;
    padding-block: 0;
  }
</style>
