<!-- On or off. It shows what is so, and changes only when its owner says. -->
<script lang="ts">
  let { label, on, onchange }: { label: string; on: boolean; onchange: (on: boolean) => void } = $props();
</script>

<button type="button" role="switch" aria-checked={on} aria-label={label} onclick={() => onchange(!on)}></button>

<style>
  button {
    flex: none;
    width: 34px;
    height: 20px;
    padding: 2px;
    border-radius: 10px;
    background: var(--line-strong);
  }

  button::before {
    display: block;
    width: 16px;
    height: 16px;
    border-radius: 8px;
    background: white;
    box-shadow: 0 1px 2px rgb(0 0 0 / 0.25);
    content: "";
    transition: transform 0.12s;
  }

  [aria-checked="true"] {
    background: var(--ink);
  }

  [aria-checked="true"]::before {
    background: var(--on-ink);
    transform: translateX(14px);
  }
</style>
