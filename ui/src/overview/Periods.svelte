<!-- The chart as a table, newest first, for the keyboard and for screen readers. -->
<script lang="ts">
  import type { Decision, Period } from "../api/generated";
  import { DECISIONS } from "../components/tones";
  import { spanLabel } from "../history/filters";
  import { SERIES, total } from "./series";

  type Props = { periods: Period[]; onopen: (period: Period, decision?: Decision) => void };

  let { periods, onopen }: Props = $props();
</script>

<div>
  <table class="small figures" aria-label="Calls over time">
    <thead>
      <tr class="faint">
        <th scope="col">Time</th>
        {#each SERIES as { decision } (decision)}<th scope="col">{DECISIONS[decision].label}</th>{/each}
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
          {#each SERIES as { decision } (decision)}
            <td>
              {#if period.calls[decision]}
                <button class="link" onclick={() => onopen(period, decision)}>
                  {period.calls[decision].toLocaleString()}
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
