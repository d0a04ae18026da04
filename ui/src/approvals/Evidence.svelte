<!-- What there is to judge: the effect, then the arguments. Each scrolls alone, so that neither hides the other. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Approval } from "../api/generated";
  import Arguments from "../components/Arguments.svelte";
  import Badge from "../components/Badge.svelte";
  import Diff from "../components/Diff.svelte";
  import LongText from "../components/LongText.svelte";
  import { count } from "../text/format";
  import Effect from "./Effect.svelte";

  /** The others say where or to whom but not what, and a list of commands does not say which feeds which. */
  const tellsAll = (effect: Approval["preview"]["effects"][number]) =>
    effect.kind === "commands" ? effect.commands.length === 1 : ["diff", "code", "sql"].includes(effect.kind);

  let { approval }: { approval: Approval } = $props();
  const { effects, cut } = $derived(approval.preview);
  const led = $derived(effects.length + approval.changes.length > 0);
  let toggled = $state<boolean>();
  const open = $derived(!led || (toggled ?? (cut || !effects.length || !effects.every(tellsAll))));
  const Chevron = $derived(open ? ChevronDown : ChevronRight);
</script>

<div class={["evidence", { led }]}>
  {#if led}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div class="well" role="region" aria-label="What it would do" tabindex="0">
      {#if approval.changes.length}
        <p class="accepts"><strong>Allow also accepts {count(approval.changes.length, "changed tool")}</strong></p>
        {#each approval.changes as change, index (index)}<div class="change"><Diff text={change} /></div>{/each}
      {/if}
      {#each effects as effect, index (index)}<Effect {effect} />{/each}
    </div>
    <div class="more small">
      <button aria-expanded={open} onclick={() => (toggled = !open)}><Chevron size={13} />All arguments</button>
      {#if cut}<Badge tone="ask" label="Shortened above: only the arguments are whole" />{/if}
    </div>
  {/if}
  {#if open}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div role="region" aria-label="The arguments" tabindex="0">
      <Arguments json={approval.arguments} />
      {#if approval.description}
        <div class="says small faint">
          <h3>The server says of this tool</h3>
          <LongText text={approval.description} />
        </div>
      {/if}
    </div>
  {/if}
</div>

<style>
  .evidence {
    display: grid;
    flex: 1;
    grid-template-rows: minmax(0, auto);
    align-content: start;
    min-height: 96px;
    padding: 0 18px 6px;
  }

  .led {
    grid-template-rows: minmax(0, auto) min-content minmax(0, auto);
  }

  [role="region"] {
    overflow-y: auto;
    border-radius: var(--radius);
  }

  .accepts {
    padding: 7px 12px;
  }

  .change {
    border-top: 1px solid var(--line);
    background: var(--surface);
  }

  .more {
    display: flex;
    align-items: center;
    justify-content: space-between;
    height: 30px;
  }

  button {
    display: flex;
    flex: none;
    align-items: center;
    gap: 3px;
    padding: 2px 6px 2px 0;
    border-radius: var(--radius-small);
    color: var(--ink-soft);
    font-weight: 500;
  }

  button:hover {
    color: var(--ink);
  }

  .says {
    padding-top: 10px;
  }

  h3 {
    color: var(--ink-soft);
  }
</style>
