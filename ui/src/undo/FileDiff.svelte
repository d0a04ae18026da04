<!-- The lines that changed in one file. -->
<script lang="ts">
  import type { Changer } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Diff from "../components/Diff.svelte";

  let { of, path }: { of: Changer; path: string } = $props();
  // A run that goes on may change the file again.
  const diff = new Live(["history"], () => call("undo.diff", { of, path }));
  const note = $derived(diff.failure?.message ?? diff.value?.note);
</script>

<div>
  {#if diff.value?.lines.length && !diff.failure}<Diff lines={diff.value.lines} />{/if}
  {#if note}<p class="faint small">{note}</p>{/if}
</div>

<style>
  div {
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  p {
    padding: 7px 12px;
  }
</style>
