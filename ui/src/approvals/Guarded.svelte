<!-- A button that is hard to press by accident. Make it anew when what it answers changes, which restarts its guard. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Button from "../components/Button.svelte";
  import type { Icon } from "../components/tones";

  const GUARD_MS = 500;

  type Props = {
    /** For a button that says yes, and so never takes Enter: completes "Press Space to …". */
    verb?: string;
    kind?: "plain" | "primary";
    icon?: Icon;
    disabled: boolean;
    onpress: () => void;
    children: Snippet;
  };

  let { verb, kind, icon, disabled, onpress, children }: Props = $props();
  let armed = $state(false);
  let hinting = $state(false);
  /** The press began while the guard was up, so letting go later does not count either. */
  let early = false;

  // Counted from the first frame in which the user can see the question.
  $effect(() => {
    let timer: ReturnType<typeof setTimeout>;
    const frame = requestAnimationFrame(() => (timer = setTimeout(() => (armed = true), GUARD_MS)));
    return () => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
    };
  });

  function begin(event: Event) {
    if (!(event instanceof KeyboardEvent && event.repeat)) early = !armed;
  }

  /** Enter is what people are pressing anyway. */
  function key(event: KeyboardEvent) {
    if (!verb || event.key !== "Enter") return begin(event);
    event.preventDefault();
    hinting = true;
  }

  function click() {
    if (armed && !early && !disabled) onpress();
    early = false;
  }
</script>

<div>
  {#if verb}<p class="small" role="status">{hinting ? `Press Space to ${verb}` : ""}</p>{/if}
  <Button
    {kind}
    {icon}
    aria-disabled={!armed || disabled}
    onpointerdown={begin}
    onkeydown={key}
    onclick={click}
    onblur={() => (hinting = false)}
  >
    {@render children()}
  </Button>
</div>

<style>
  div {
    position: relative;
    display: grid;
    flex: none;
    min-width: 88px;
  }

  p {
    position: absolute;
    right: 0;
    bottom: calc(100% + 8px);
    white-space: nowrap;
  }

  p:not(:empty) {
    padding: 3px 8px;
    border-radius: var(--radius-small);
    background: var(--raised);
    box-shadow: var(--shadow-large);
  }
</style>
