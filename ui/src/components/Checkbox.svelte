<script lang="ts">
  import Text from "./Text.svelte";

  let { label, checked = $bindable() }: { label: string; checked: boolean } = $props();
</script>

<label><input type="checkbox" bind:checked /><span class="wrap"><Text text={label} /></span></label>

<style>
  label {
    display: flex;
    align-items: center;
    gap: 7px;
    min-height: 24px;
  }

  input {
    flex: none;
    width: 14px;
    height: 14px;
    min-height: 0;
    padding: 0;
    accent-color: var(--ink);
    appearance: auto;
  }

  input:focus-visible {
    outline-offset: 2px;
  }
</style>
