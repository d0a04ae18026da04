<script lang="ts">
  import Search from "@lucide/svelte/icons/search";

  let { label, value = $bindable() }: { label: string; value: string } = $props();
  let input: HTMLInputElement;

  function shortcut(event: KeyboardEvent) {
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) input.focus();
  }
</script>

<svelte:window onkeydown={shortcut} />

<label class="faint">
  <Search size={14} />
  <input type="search" aria-label={label} placeholder={label} spellcheck="false" bind:value bind:this={input} />
</label>

<style>
  label {
    position: relative;
    flex: 0 1 240px;
  }

  label :global(svg) {
    position: absolute;
    top: 8px;
    left: 9px;
  }

  input {
    height: var(--control);
    padding-left: 29px;
    color: var(--ink);
  }

  input::-webkit-search-decoration {
    display: none;
  }
</style>
