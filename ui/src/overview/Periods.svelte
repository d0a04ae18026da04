<!-- The chart as a table, newest first, for the keyboard and for screen readers. -->
<script lang="ts">
  import type { Period } from "../api/generated";
  import { LOOKS, type Fate } from "../history/fates";
  import { spanLabel } from "../history/filters";
  import { total } from "./series";

  type Props = { periods: Period[]; series: { fate: Fate }[]; onopen: (period: Period, fate?: Fate) => void };

  let { periods, series, onopen }: Props = $props();
</script>

<div>
  <table class="small figures" aria-label="Calls over time">
    <thead>
      <tr class="faint">
        <th scope="col">Time</th>
        {#each series as { fate } (fate)}<th scope="col">{LOOKS[fate].label}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each periods.filter(({ calls }) => total(calls)).reverse() as period (period.time)}
        <tr>
          <th scope="row">
            <button class="link" onclick={() => onopen(period)}>
              {spanLabel({ since: period.time, until: period.until })}
            </button>
          </th>
          {#each series as { fate } (fate)}
            <td>
              {#if period.calls[fate]}
                <button class="link" onclick={() => onopen(period, fate)}>
                  {period.calls[fate].toLocaleString()}
                </button>
              {:else}
                <span class="faint">0</span>
              {/if}
            </td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  div {
    height: 100%;
    overflow-y: auto;
  }

  table {
    width: 100%;
    border-collapse: collapse;
  }

  th,
  td {
    height: 28px;
    padding: 0 4px;
    border-bottom: 1px solid var(--line);
    font-weight: 400;
    text-align: end;
  }

  th:first-child {
    text-align: start;
  }

  thead th {
    position: sticky;
    top: 0;
    background: var(--surface);
  }
</style>
