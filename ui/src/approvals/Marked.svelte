<!-- A command or a statement, with the parts that caused a hazard marked. -->
<script lang="ts">
  import type { Piece } from "../api/generated";
  import Text from "../components/Text.svelte";

  let { pieces }: { pieces: Piece[] } = $props();

  /** In a long script, the first of them may lie below the fold. */
  function inView(element: HTMLElement) {
    element.scrollIntoView({ block: "nearest" });
  }

  const first = $derived(pieces.findIndex((piece) => piece.is_marked));
</script>

{#each pieces as { text, is_marked }, index (index)}{#if is_marked}<strong
      title="This part is why you are asked"
      {@attach index === first && inView}
    >
      <Text {text} lines />
    </strong>{:else}<Text {text} lines />{/if}{/each}

<style>
  strong {
    border-bottom: 2px solid var(--hazard, var(--ask));
  }
</style>
