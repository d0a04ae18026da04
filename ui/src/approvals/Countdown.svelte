<!-- How long a call goes on waiting. Silence refuses it. -->
<script lang="ts">
  let { from, until }: { from: number; until: number } = $props();
  let now = $state(Date.now());

  $effect(() => {
    const timer = setInterval(() => (now = Date.now()), 1000);
    return () => clearInterval(timer);
  });

  const seconds = $derived(Math.max(Math.ceil((until - now) / 1000), 0));
  const share = $derived(Math.min(Math.max((until - now) / (until - from || 1), 0), 1));
</script>

<span class="faint figures" role="timer" title="Without an answer, the call is refused">
  <svg viewBox="0 0 16 16" width="15" height="15" aria-hidden="true">
    <circle cx="8" cy="8" r="6.5" stroke="var(--line-strong)" />
    <circle cx="8" cy="8" r="6.5" stroke="var(--ask)" pathLength="100" stroke-dasharray="{share * 100} 100" />
  </svg>
  {seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`} left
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
