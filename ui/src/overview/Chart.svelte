<!-- Calls over time, stacked by decision. `Periods.svelte` says the same in words. -->
<script lang="ts">
  import { untrack } from "svelte";
  import "./language";
  import uPlot from "uplot";
  import "uplot/dist/uPlot.min.css";
  import type { Period } from "../api/generated";
  import { theme } from "../frame/theme.svelte";
  import { LOOKS } from "../history/fates";
  import { spanLabel } from "../history/filters";
  import { count } from "../text/format";
  import { SERIES, total } from "./series";

  const DAY = 86_400_000;
  const compact = new Intl.NumberFormat(undefined, { notation: "compact" });
  const hours = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
  const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

  type Props = { periods: Period[]; label: string; onopen: (period: Period) => void };

  let { periods, label, onopen }: Props = $props();
  let box = $state<HTMLElement>();
  let width = $state(0);
  let height = $state(0);
  let plot = $state.raw<uPlot>();
  let pointed = $state<{ index: number; left: number }>();
  const period = $derived(pointed && periods[pointed.index]);

  const inDays = $derived((periods.at(-1)?.until ?? 0) - (periods[0]?.time ?? 0) > 2 * DAY);

  /** uPlot does not stack: each series is the sum of those up to it, and the tallest is drawn first. */
  const data = $derived<uPlot.AlignedData>([
    periods.map((_, index) => index),
    ...SERIES.map((_, top) => periods.map(({ calls }) => total(calls, SERIES.slice(0, top + 1)))).reverse(),
  ]);

  /** As many labels as fit, on whole days where the chart spans several. */
  function splits(): number[] {
    const day = (index: number) => new Date(periods[index]?.time ?? NaN).getDate();
    const marks = [...periods.keys()].filter((index) => !inDays || day(index) !== day(index - 1));
    const every = Math.ceil(marks.length / Math.max(width / 84, 1));
    return marks.filter((_, index) => index % every === 0);
  }

  function options(box: HTMLElement): uPlot.Options {
    // A canvas knows no CSS variables, so the page works each colour out.
    const colour = (css: string) => {
      box.style.color = css;
      const computed = getComputedStyle(box).color;
      box.style.color = "";
      return computed;
    };
    const axis = { font: `11px ${getComputedStyle(box).fontFamily}`, stroke: colour("var(--ink-faint)") };
    const time = (index: number) => (inDays ? days : hours).format(periods[index]?.time);
    const paths = uPlot.paths.bars?.({ size: [0.72, 44] });
    return {
      width,
      height,
      padding: [8, 6, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: () => [-0.5, periods.length - 0.5] },
        y: { range: (_, __, most) => [0, Math.max(most * 1.05, 4)] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          gap: 6,
          grid: { show: false },
          ticks: { show: false },
          splits,
          values: (_, at) => at.map(time),
        },
        {
          ...axis,
          size: 38,
          space: 32,
          incrs: [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power)),
          grid: { stroke: colour("var(--line)"), width: 1 },
          ticks: { show: false },
          values: (_, at) => at.map((value) => compact.format(value)),
        },
      ],
      series: [
        {},
        ...SERIES.map(({ fill }) => ({ fill: colour(fill), width: 0, paths, points: { show: false } })).reverse(),
      ],
      hooks: {
        setCursor: [
          ({ cursor: { idx, left = -1 }, over }) => {
            pointed = typeof idx === "number" && left >= 0 ? { index: idx, left: over.offsetLeft + left } : undefined;
          },
        ],
      },
    };
  }

  $effect(() => {
    const target = box;
    void theme.dark;
    if (!target) return;
    const made = untrack(() => new uPlot(options(target), data, target));
    made.over.addEventListener("click", () => period && onopen(period));
    plot = made;
    return () => made.destroy();
  });
  $effect(() => plot?.setSize({ width, height }));
  $effect(() => plot?.setData(data));
</script>

<div class="chart" bind:clientWidth={width} bind:clientHeight={height}>
  {#if width}<div class="plot" role="img" aria-label={label} bind:this={box}></div>{/if}
  {#if pointed && period}
    <div class={["tip small", { before: pointed.left > width / 2 }]} style:left="{pointed.left}px" aria-hidden="true">
      <strong>{spanLabel({ since: period.time, until: period.until })}</strong>
      {#each SERIES.filter(({ fate }) => period.calls[fate]) as { fate } (fate)}
        <p><span class="faint">{LOOKS[fate].label}</span> {count(period.calls[fate], "call")}</p>
      {:else}
        <p class="faint">No calls</p>
      {/each}
    </div>
  {/if}
</div>

<style>
  .chart {
    position: relative;
    height: 100%;
  }

  .plot {
    position: absolute;
    inset: 0;
  }

  .plot :global(.u-over) {
    cursor: pointer;
  }

  .tip {
    position: absolute;
    z-index: 1;
    top: 0;
    padding: 7px 10px;
    transform: translateX(14px);
    border-radius: var(--radius);
    background: var(--raised);
    box-shadow: var(--shadow-large);
    white-space: nowrap;
    pointer-events: none;
  }

  .before {
    transform: translateX(calc(-100% - 14px));
  }

  p {
    display: flex;
    justify-content: space-between;
    gap: 16px;
  }
</style>
