<!-- How long a question can still be answered. -->
<script lang="ts">
  import { now, timeLeft } from "./clock";

  type Props = { from: number; until: number; late?: boolean; otherwise: string };

  /** `otherwise` completes "Without an answer, …". */
  let { from, until, late = false, otherwise }: Props = $props();
  const share = $derived(Math.min(Math.max((until - now()) / (until - from || 1), 0), 1));
</script>

<span class="faint figures" role="timer" title="Without an answer, {otherwise}">
  <svg viewBox="0 0 16 16" width="15" height="15" aria-hidden="true">
    <circle cx="8" cy="8" r="6.5" stroke="var(--line-strong)" />
    <circle
      cx="8"
      cy="8"
      r="6.5"
      stroke="var(--{late ? 'ink-faint' : 'ask'})"
      pathLength="100"
      stroke-dasharray="{share * 100} 100"
    />
  </svg>
  {timeLeft(until)}
</span>

<style>
  span {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
  }

  svg {
    transform: rotate(-90deg);
    fill: none;
    stroke-width: 2.5;
  }
</style>
