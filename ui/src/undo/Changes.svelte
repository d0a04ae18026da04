<!-- The files that a call or a session changed, with their diffs, and the way to take them back. Make it anew for each. -->
<script lang="ts">
  import Redo2 from "@lucide/svelte/icons/redo-2";
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import { untrack } from "svelte";
  import type { Changer } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { count } from "../text/format";
  import FileRow from "./FileRow.svelte";
  import UndoDialog from "./UndoDialog.svelte";

  const AT_ONCE = 100;

  let props: { of: Changer } = $props();
  const of = untrack(() => props.of);
  const changes = new Live(["history"], () => call("undo.changes", { of }));
  const whole = of.kind === "session" ? "run" : "call";
  let most = $state(AT_ONCE);
  let undoing = $state.raw<{ of: Changer; path?: string }>();
</script>

{#if changes.failure}
  <Notice title="Could not load the changed files" text={changes.failure.message} />
{:else if changes.value}
  {const { folder, files, total, notes, can_undo, undone_by } = $derived(changes.value)}
  {#if total || notes.length || whole === "run"}
    <section aria-label="Changed files">
      {#if total}
        <header>
          <div class="spacer">
            <h3>{count(total, "changed file")}</h3>
            <p class="faint small wrap">In <Text text={link.shorten(folder)} /></p>
          </div>
          {#if undone_by !== null}
            <Button icon={Redo2} onclick={() => (undoing = { of: { kind: "undo", id: undone_by } })}>Redo…</Button>
          {/if}
          {#if can_undo}<Button icon={Undo2} onclick={() => (undoing = { of })}>Undo this {whole}…</Button>{/if}
        </header>
      {/if}
      {#each notes as text, index (index)}<Notice tone="ask" {text} />{/each}
      {#if total}
        <ul class="sheet">
          {#each files.slice(0, most) as file (file.path)}
            <FileRow {of} {file} opened={total === 1} onundo={() => (undoing = { of, path: file.path })} />
          {/each}
        </ul>
        {#if files.length > most}
          <p><button class="link small" onclick={() => (most += 3 * AT_ONCE)}>Show more files</button></p>
        {:else if total > files.length}
          <p class="faint small">And {count(total - files.length, "more file")}. Undo lists every one first.</p>
        {/if}
      {:else if !notes.length}
        <p class="faint">No change to a file is kept for this run.</p>
      {/if}
    </section>
  {/if}
{/if}

{#if undoing}<UndoDialog {...undoing} onclose={() => (undoing = undefined)} />{/if}

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }

  header {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  h3 {
    font-size: var(--text-body);
  }

  ul {
    overflow: hidden;
  }
</style>
