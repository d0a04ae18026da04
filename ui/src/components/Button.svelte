<script lang="ts">
  import { untrack } from "svelte";
  import type { HTMLButtonAttributes } from "svelte/elements";
  import { busyButtons } from "./busy";
  import "./clicks";
  import Spinner from "./Spinner.svelte";
  import type { Icon } from "./tones";

  type Props = HTMLButtonAttributes & {
    kind?: "plain" | "primary" | "quiet" | "danger";
    icon?: Icon;
    /** Names a button that shows only its icon. */
    label?: string;
    /** Its work is under way. It takes no click meanwhile, and its dialog cannot be cancelled. */
    busy?: boolean;
  };

  let { kind = "plain", icon: Glyph, label, busy = false, children, onclick, ...rest }: Props = $props();
  const inDialog = busyButtons();

  $effect(() => {
    if (!busy) return;
    const mark = Symbol();
    untrack(() => inDialog?.add(mark));
    return () => inDialog?.delete(mark);
  });
</script>

<button
  type="button"
  class={[kind, !children && "square"]}
  aria-label={label}
  title={label}
  aria-busy={busy}
  onclick={(event) => (busy ? event.preventDefault() : onclick?.(event))}
  {...rest}
>
  {#if busy}<Spinner />{:else if Glyph}<Glyph size={14} />{/if}
  {@render children?.()}
</button>

<style>
  button {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    height: var(--control);
    padding: 0 12px;
    border: 1px solid transparent;
    border-radius: var(--radius);
    font-weight: 500;
    white-space: nowrap;
  }

  .square {
    width: var(--control);
    padding: 0;
  }

  .plain {
    border-color: var(--line-strong);
    background: var(--raised);
    box-shadow: var(--shadow-small);
  }

  .primary,
  .danger {
    background: var(--ink);
    box-shadow: var(--shadow-small);
    color: var(--on-ink);
  }

  .danger {
    background: var(--deny);
  }

  .quiet {
    color: var(--ink-soft);
  }

  :is(.plain, .quiet):hover {
    background-image: linear-gradient(var(--hover), var(--hover));
    color: var(--ink);
  }

  :is(.primary, .danger):hover {
    opacity: 0.88;
  }

  button:is(:disabled, [aria-disabled="true"]) {
    opacity: 0.45;
  }
</style>
