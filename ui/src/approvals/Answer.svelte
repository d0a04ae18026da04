<!-- Deny and Allow, made hard to press by accident. It is made anew for each question, which restarts its guard. -->
<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Check from "@lucide/svelte/icons/check";
  import Button from "../components/Button.svelte";

  const GUARD_MS = 500;

  let { disabled, onanswer }: { disabled: boolean; onanswer: (allow: boolean) => void } = $props();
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

  function press(event: Event) {
    if (!(event instanceof KeyboardEvent && event.repeat)) early = !armed;
  }

  function answer(allow: boolean) {
    if (armed && !early && !disabled) onanswer(allow);
    early = false;
  }

  /** Enter is what people are pressing anyway. */
  function pressAllow(event: KeyboardEvent) {
    if (event.key !== "Enter") return press(event);
    event.preventDefault();
    hinting = true;
  }
</script>

<div>
  <p class="small" role="status">{hinting ? "Press Space to allow" : ""}</p>
  <Button
    icon={Ban}
    aria-disabled={!armed || disabled}
    onpointerdown={press}
    onkeydown={press}
    onclick={() => answer(false)}
  >
    Deny
  </Button>
  <Button
    kind="primary"
    icon={Check}
    aria-disabled={!armed || disabled}
    onpointerdown={press}
    onkeydown={pressAllow}
    onclick={() => answer(true)}
  >
    Allow
  </Button>
</div>

<style>
  div {
    --control: 32px;
    position: relative;
    display: grid;
    flex: none;
    grid-template-columns: 92px 92px;
    gap: 8px;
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
