<!-- Lines that were added and removed: a unified diff's `text`, or its `lines`. With a `label`, it scrolls in a box. -->
<script lang="ts">
  import type { DiffLine, LineChange } from "../api/generated";
  import { count } from "../text/format";
  import Text from "./Text.svelte";

  const SIGNS: Record<LineChange, string> = { same: "", added: "+", removed: "−", gap: "⋯" };
  const TONES: Partial<Record<LineChange, string>> = { added: "allow", removed: "deny" };
  const CHANGES: Record<string, LineChange> = { " ": "same", "+": "added", "-": "removed" };
  const AT_ONCE = 1000;

  let { text = "", lines, label }: { text?: string; lines?: DiffLine[]; label?: string } = $props();
  let most = $state(AT_ONCE);
  const source = $derived(text);
  const all = $derived(lines ?? (source ? source.replace(/\n$/, "").split("\n").map(read) : []));

  function read(line: string): DiffLine {
    const change = CHANGES[line.charAt(0)];
    if (change) return { change, text: line.slice(1) };
    const start = /^@@ -[\d,]+ \+(\d+)/.exec(line)?.[1];
    return start ? { change: "gap", text: `Line ${start}` } : { change: "same", text: line };
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
<div
  class={["diff code", { well: label }]}
  role={label && "region"}
  aria-label={label}
  tabindex={label ? 0 : undefined}
>
  {#each all.slice(0, most) as { change, text }, index (index)}
    <div class={["line", change]} data-tone={TONES[change]}>
      <span class="sign">{SIGNS[change]}</span><span class="wrap"><Text {text} lines /></span>
    </div>
  {/each}
  {#if all.length > most}
    <button class="link" onclick={() => (most += AT_ONCE)}>
      Show more of the {count(all.length - most, "other line")}
    </button>
  {/if}
</div>

<style>
  .diff {
    padding: 6px 0;
    line-height: 19px;
    tab-size: 4;
  }

  .well {
    min-height: 0;
    overflow-y: auto;
  }

  .line {
    display: grid;
    grid-template-columns: 16px 1fr;
    min-height: 19px;
    padding: 0 12px;
    color: var(--ink-soft);
  }

  .wrap {
    padding-left: 6ch;
    text-indent: -6ch;
  }

  [data-tone] {
    background: var(--wash);
    color: var(--ink);
  }

  [data-tone] .sign {
    color: var(--tone);
    font-weight: 700;
  }

  .gap {
    color: var(--ink-faint);
  }

  button {
    margin: 4px 12px;
    font: 500 var(--text-small) var(--font);
  }
</style>
