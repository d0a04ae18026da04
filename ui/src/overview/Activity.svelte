<!-- Calls over time, with a figure for each decision. -->
<script lang="ts">
  import ChartColumn from "@lucide/svelte/icons/chart-column";
  import Table from "@lucide/svelte/icons/table";
  import type { Overview, Period } from "../api/generated";
  import Button from "../components/Button.svelte";
  import { go, type Filters } from "../frame/route.svelte";
  import { FILTERS, LOOKS, type Fate } from "../history/fates";
  import { count } from "../text/format";
  import Chart from "./Chart.svelte";
  import Periods from "./Periods.svelte";
  import { seriesOf, total } from "./series";

  /** `fresh` is for an app that has no server yet. */
  let { overview, span, fresh }: { overview: Overview; span: Filters; fresh: boolean } = $props();
  let table = $state(false);
  const { periods } = $derived(overview);
  const series = $derived(seriesOf(overview.total));

  function open({ time, until }: Period, fate?: Fate) {
    go({ screen: "history", filters: { since: time, until, ...(fate && FILTERS[fate]) } });
  }
</script>

<section aria-label="Calls over time">
  <header>
    <ul class="spacer">
      {#each series as { fate, fill } (fate)}
        <li>
          <button onclick={() => go({ screen: "history", filters: { ...span, ...FILTERS[fate] } })}>
            <span class="name small">
              <span class="swatch" style:background={fill}></span>{LOOKS[fate].label}
            </span>
            <strong class="figures">{overview.total[fate].toLocaleString()}</strong>
          </button>
        </li>
      {/each}
    </ul>
    <Button
      disabled={!total(overview.total)}
      kind="quiet"
      icon={table ? ChartColumn : Table}
      label={table ? "Show as a chart" : "Show as a table"}
      onclick={() => (table = !table)}
    />
  </header>
  <div class="body">
    {#if !total(overview.total)}
      <div class="none">
        {#if fresh}
          <p class="faint">Protect your AI clients, and their calls appear here.</p>
          <Button onclick={() => go({ screen: "first-run" })}>Protect my clients</Button>
        {:else}
          <p class="faint">No calls in this time. They appear here as your agents work.</p>
        {/if}
      </div>
    {:else if table}
      <Periods {periods} {series} onopen={open} />
    {:else}
      <Chart {periods} label="A chart of {count(total(overview.total), 'call')} over time" onopen={open} />
    {/if}
  </div>
  {#if overview.pruned}
    <p class="pruned faint small">
      History no longer lists {overview.pruned.toLocaleString()} of these calls: they were removed for their age, or to save
      room.
    </p>
  {/if}
</section>

<style>
  section {
    padding: 8px 10px 8px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
  }

  header {
    display: flex;
    align-items: flex-start;
  }

  ul {
    display: grid;
    grid-auto-columns: minmax(max-content, 124px);
    grid-auto-flow: column;
  }

  li button {
    display: grid;
    width: 100%;
    padding: 4px 8px;
    border-radius: var(--radius);
  }

  li button:hover {
    background: var(--hover);
  }

  .name {
    display: flex;
    align-items: center;
    gap: 6px;
    color: var(--ink-soft);
  }

  .swatch {
    width: 8px;
    height: 8px;
    border-radius: 2px;
  }

  strong {
    padding-left: 14px;
    font-size: var(--text-heading);
  }

  .body {
    height: clamp(140px, 22vh, 220px);
    margin-top: 4px;
  }

  .pruned {
    margin: 4px 8px 0;
  }

  .none {
    display: grid;
    align-content: center;
    justify-items: center;
    gap: 12px;
    height: 100%;
  }
</style>
