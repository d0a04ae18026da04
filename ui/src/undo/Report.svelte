<!-- What an undo would do to each file, or what it did. -->
<script lang="ts">
  import type { Deed, UndoReport } from "../api/generated";
  import { link } from "../api/link.svelte";
  import Badge from "../components/Badge.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import type { Tone } from "../components/tones";
  import { count } from "../text/format";

  const AT_ONCE = 200;
  const DEEDS: Record<Deed, { will: string; did: string; tone: Tone; note?: string }> = {
    leave: { will: "Leave", did: "Left", tone: "ask" },
    merge: { will: "Merge", did: "Merged", tone: "limit", note: "The edits made since stay." },
    restore: { will: "Restore", did: "Restored", tone: "allow" },
    delete: { will: "Delete", did: "Deleted", tone: "deny" },
  };

  let { report, done }: { report: UndoReport; done: boolean } = $props();
  let most = $state(AT_ONCE);
</script>

{#each report.notes as text, index (index)}<Notice tone="ask" {text} />{/each}
{#if report.files.length}
  <p class="faint small wrap">In <Text text={link.shorten(report.folder)} /></p>
  <ul class="well" aria-label="Files">
    {#each report.files.slice(0, most) as file, index (index)}
      {const { will, did, tone, note: usual } = $derived(DEEDS[file.deed])}
      {const note = $derived(file.note ?? usual)}
      <li>
        <span><Badge {tone} label={done ? did : will} /></span>
        <div>
          <p class="code wrap"><Text text={file.name} /></p>
          {#if note}<p class="faint small wrap"><Text text={note} /></p>{/if}
        </div>
      </li>
    {/each}
  </ul>
  {#if report.files.length > most}
    <p>
      <button class="link small" onclick={() => (most += 5 * AT_ONCE)}>
        Show more of the {count(report.files.length - most, "other file")}
      </button>
    </p>
  {/if}
{/if}

<style>
  ul {
    margin-top: -6px;
    padding: 5px 10px;
  }

  li {
    display: grid;
    grid-template-columns: 70px minmax(0, 1fr);
    padding: 4px 0;
    line-height: 20px;
  }

  span {
    display: flex;
  }
</style>
