<!-- A grade, and each thing that lowered it. -->
<script lang="ts">
  import type { Grade as Graded } from "../api/generated";
  import Grade from "../components/Grade.svelte";
  import Text from "../components/Text.svelte";
  import { GRADES } from "../components/tones";

  let { title, grade }: { title: string; grade: Graded } = $props();
</script>

<div class="card well" role="group" aria-label={title}>
  <div class="top">
    <Grade letter={grade.letter} large />
    <div class="score">
      <strong>{title}</strong>
      <span class="faint figures">{grade.score} of 100</span>
      <div class="bar" data-tone={GRADES[grade.letter]}><div style:width="{grade.score}%"></div></div>
    </div>
  </div>
  <ul class="small">
    {#each grade.deductions as { points, reason }, index (index)}
      <li><strong class="figures">−{points}</strong><span class="wrap"><Text text={reason} /></span></li>
    {:else}
      <li><strong>0</strong><span>Nothing counts against it.</span></li>
    {/each}
  </ul>
</div>

<style>
  .card,
  ul {
    display: grid;
    align-content: start;
    gap: 4px;
  }

  .card {
    gap: 12px;
    padding: 14px;
  }

  .top {
    display: flex;
    align-items: center;
    gap: 12px;
  }

  .score {
    display: grid;
    flex: 1;
    grid-template-columns: 1fr auto;
    gap: 7px;
  }

  .bar {
    grid-column: 1 / -1;
    border-radius: 3px;
    background: var(--selected);
  }

  .bar div {
    height: 6px;
    border-radius: 3px;
    background: var(--tone);
  }

  li {
    display: grid;
    grid-template-columns: 44px 1fr;
    gap: 12px;
    color: var(--ink-soft);
  }

  li strong {
    text-align: center;
  }
</style>
