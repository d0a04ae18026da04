<!-- A short titled list, each row of which opens its calls. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";

  type Props = { title: string; items: T[]; empty?: string; onopen: (item: T) => void; row: Snippet<[T]> };

  let { title, items, empty, onopen, row }: Props = $props();
</script>

<section aria-label={title}>
  <h2>{title}</h2>
  {#if items.length}
    <ul>
      {#each items as item, index (index)}
        <li><button onclick={() => onopen(item)}>{@render row(item)}</button></li>
      {/each}
    </ul>
  {:else}
    <p class="faint">{empty}</p>
  {/if}
</section>

<style>
  section {
    padding: 11px 6px 6px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    container-type: inline-size;
  }

  h2 {
    margin: 0 8px 5px;
    font-size: var(--text-body);
  }

  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 30px;
    padding: 0 8px;
    border-radius: var(--radius);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  p {
    margin: 0 8px 6px;
  }
</style>
