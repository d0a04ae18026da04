<script lang="ts">
  import type { Snippet } from "svelte";

  type Props = { title: string; text?: string; action?: Snippet; children: Snippet };

  let { title, text, action, children }: Props = $props();
</script>

<section aria-label={title}>
  <div class="top">
    <div class="spacer">
      <h2>{title}</h2>
      {#if text}<p class="faint">{text}</p>{/if}
    </div>
    {@render action?.()}
  </div>
  {@render children()}
</section>

<style>
  section {
    display: grid;
    align-content: start;
    gap: 10px;
  }

  .top {
    display: flex;
    align-items: center;
    gap: 8px;
  }
</style>
