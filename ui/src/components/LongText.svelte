<!-- Text of any length: its start, and the whole of it one click away. -->
<script lang="ts">
  import { VList } from "virtua/svelte";
  import { count } from "../text/format";
  import { chunks } from "../text/visible";
  import Text from "./Text.svelte";

  const START_LINES = 8;
  const START_LENGTH = 600;
  /** Longer text is laid out only where it is scrolled to. */
  const HUGE = 50_000;

  let { text }: { text: string } = $props();
  let whole = $state(false);

  const start = $derived(
    (chunks(text.slice(0, START_LENGTH + 1), START_LENGTH)[0] ?? "").split("\n", START_LINES).join("\n"),
  );
  const rest = $derived(text.length - start.length);
</script>

{#if whole && text.length > HUGE}
  <VList data={chunks(text, 4000)} style="height: 200px" tabindex={0} role="region" aria-label="The whole value">
    {#snippet children(part)}<div class="wrap"><Text text={part} lines /></div>{/snippet}
  </VList>
{:else}
  <div class="wrap"><Text text={whole ? text : start} lines /></div>
{/if}
{#if rest > 0}
  <button class="link" aria-expanded={whole} onclick={() => (whole = !whole)}>
    {whole ? "Show less" : `Show ${count(rest, "more character")}`}
  </button>
{/if}

<style>
  button {
    margin-top: 4px;
    font: 500 var(--text-small) var(--font);
  }
</style>
