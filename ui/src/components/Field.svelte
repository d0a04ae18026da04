<!-- A form's input under its label. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  let { label, hint, children }: { label: string; hint?: string; children: Snippet } = $props();
</script>

<label>
  <span>
    {label}
    {#if hint}<small class="faint small">{hint}</small>{/if}
  </span>
  {@render children()}
</label>

<style>
  label {
    display: grid;
    gap: 5px;
  }

  span {
    font-weight: 500;
  }

  small {
    margin-left: 4px;
    font-weight: 400;
  }
</style>
