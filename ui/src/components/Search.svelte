<script lang="ts">
  import Search from "@lucide/svelte/icons/search";
  import X from "@lucide/svelte/icons/x";

  /** `ondown` takes the focus on to the results. */
  let { label, value = $bindable(), ondown }: { label: string; value: string; ondown?: () => void } = $props();
  let input: HTMLInputElement;

  function shortcut(event: KeyboardEvent) {
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) input.focus();
  }

  function clear() {
    value = "";
    input.focus();
  }

  function leave(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" || !ondown) return;
    event.preventDefault();
    ondown();
  }
</script>

<svelte:window onkeydown={shortcut} />

<label class="faint">
  <Search size={14} />
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    spellcheck="false"
    bind:value
    bind:this={input}
    onkeydown={leave}
  />
  {#if value}
    <button type="button" tabindex="-1" aria-label="Clear" onclick={clear}><X size={13} /></button>
  {/if}
</label>

<style>
  label {
    position: relative;
    flex: 0 1 240px;
  }

  button {
    position: absolute;
    display: grid;
    width: 26px;
    place-items: center;
    inset: 0 0 0 auto;
  }

  button:hover {
    color: var(--ink);
  }

  label > :global(svg) {
    position: absolute;
    top: 8px;
    left: 9px;
  }

  input {
    height: var(--control);
    padding-inline: 29px 26px;
    text-overflow: ellipsis;
    color: var(--ink);
  }

  input::-webkit-search-decoration,
  input::-webkit-search-cancel-button {
    display: none;
  }
</style>
