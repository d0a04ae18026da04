<!-- What protecting or restoring does to each file. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import { SvelteSet } from "svelte/reactivity";
  import type { FileChange } from "../api/generated";
  import { link } from "../api/link.svelte";
  import Button from "../components/Button.svelte";
  import Diff from "../components/Diff.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { notesOf } from "./changes";
  import Monogram from "./Monogram.svelte";

  /** `open` starts with the differences showing. */
  let { changes, open = false }: { changes: FileChange[]; open?: boolean } = $props();
  const flipped = new SvelteSet<number>();
</script>

<div class="sheet">
  {#each changes as file, index (index)}
    {const shown = $derived(open !== flipped.has(index))}
    <div class="sheet-row file">
      <div class="line">
        <Monogram name={file.client_name} />
        <div class="name">
          <strong><Text text={file.client_name} /></strong>
          <p class="code faint one-line" title={file.path}><Text text={link.shorten(file.path)} /></p>
        </div>
        <ul class="spacer">
          {#if file.hooks}<li class="well small">Hooks for built-in tools</li>{/if}
          {#each file.changed as entry, index (index)}
            <li class="well code" title={entry.target}>
              <span class="one-line"><Text text={entry.name} /></span>
              {#if entry.secrets.length}<KeyRound
                  size={12}
                  color="var(--ask)"
                  role="img"
                  aria-label="Holds a secret"
                />{/if}
            </li>
          {/each}
        </ul>
        {#if file.diff}
          <Button
            kind="quiet"
            icon={shown ? ChevronUp : ChevronDown}
            aria-expanded={shown}
            onclick={() => flipped.delete(index) || flipped.add(index)}
          >
            Preview
          </Button>
        {/if}
      </div>
      {#if file.problem}<Notice text={file.problem} />{/if}
      {#each notesOf([file]) as note (note)}<Notice tone="ask" text={note} />{/each}
      {#each file.left as entry, index (index)}
        <Notice tone="ask" title="{entry.name} is left as it is" text={entry.reason} />
      {/each}
      {#if file.diff && shown}
        <Diff text={file.diff.replaceAll("\r\n", "\n")} label="The change to {link.shorten(file.path)}" />
      {/if}
    </div>
  {/each}
</div>

<style>
  .file {
    display: grid;
    gap: 8px;
  }

  .line {
    display: flex;
    align-items: center;
    gap: 12px;
  }

  .name {
    flex: none;
    width: 34%;
  }

  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }

  li {
    display: flex;
    align-items: center;
    gap: 5px;
    max-width: 200px;
    padding: 1px 7px;
  }
</style>
