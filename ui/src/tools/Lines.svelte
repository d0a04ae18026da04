<!-- A long list that draws only what is in view. Up, Down, Page Up, Page Down, Home and End move between its lines. -->
<script lang="ts">
  import { tick, type Snippet } from "svelte";
  import { VList, type VListHandle } from "virtua/svelte";
  import type { Line } from "./groups";

  const PAGE = 8;
  const MAX_FRAMES = 30;
  /** A tool's name, or a group's control. */
  const STARTS = ["[aria-expanded]", "[tabindex='0']"];

  let { lines, children: row }: { lines: Line[]; children: Snippet<[Line]> } = $props();
  let list = $state<VListHandle>();
  let host: HTMLElement | undefined;
  let focused = $state<string>();
  /** The line that the focus is on its way to. */
  let wanted = $state<string>();

  const place = (key?: string) => lines.findIndex((line) => line.key === key);
  /** Wherever the list is scrolled to, the focus keeps its line, and Tab finds the next. */
  const kept = $derived.by(() => {
    const at = place(focused);
    return [...(at < 0 ? [] : [at - 1, at, at + 1]), place(wanted)].filter((index) => index in lines);
  });

  /** Lands on the first of `controls` that the line has. */
  export async function focusLine(index: number, controls = STARTS) {
    const key = (wanted = lines[index]?.key);
    list?.scrollToIndex(index, { align: "nearest" });
    await tick();
    // A line cannot take the focus until it has been measured.
    for (let frame = 0; frame < MAX_FRAMES && wanted === key; frame++) {
      const found = controls.map((control) => host?.querySelector<HTMLElement>(`[data-line="${index}"] ${control}`));
      const control = found.find(Boolean);
      control?.focus({ preventScroll: true });
      if (document.activeElement === control) break;
      await new Promise(requestAnimationFrame);
    }
    if (wanted === key) wanted = undefined;
  }

  function move(event: KeyboardEvent) {
    const from = event.target as HTMLElement;
    if (event.defaultPrevented || from.matches("input, [role=combobox]")) return;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity };
    const step = steps[event.key as keyof typeof steps];
    if (!step) return;
    event.preventDefault();
    const index = Math.min(Math.max(place(wanted ?? focused) + step, 0), lines.length - 1);
    void focusLine(index, from.dataset.value ? [`[data-value="${from.dataset.value}"]`] : STARTS);
  }
</script>

<div class="fill" role="presentation" bind:this={host} onkeydown={move}>
  <VList bind:this={list} data={lines} getKey={(line) => line.key} keepMounted={kept} style="overflow-y: scroll">
    {#snippet children(line, index)}
      <div data-line={index} onfocusin={() => (focused = line.key)}>{@render row(line)}</div>
    {/snippet}
  </VList>
</div>
