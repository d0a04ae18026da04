<!-- Shows what a server, an agent or a user wrote: as text, with invisible characters named. -->
<script lang="ts">
  import { pieces } from "../text/visible";

  let { text, lines = false }: { text: string; lines?: boolean } = $props();
</script>

<!-- Isolated, so that right-to-left text cannot reorder the app's own words around it. -->
<bdi dir="ltr">
  {#each pieces(text, lines) as piece, index (index)}{#if piece.hidden}<mark title="Invisible character">
        {piece.text}
      </mark>{:else}{piece.text}{/if}{/each}
</bdi>

<style>
  mark {
    margin: 0 1px;
    padding: 0 3px;
    border-radius: 3px;
    background: var(--ask-wash);
    color: var(--ask);
    font: 600 10px var(--font-code);
  }
</style>
