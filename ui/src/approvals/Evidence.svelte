<!-- What there is to judge: the effect, then the other arguments. Each scrolls alone, so that neither hides the other. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Approval } from "../api/generated";
  import Arguments from "../components/Arguments.svelte";
  import Badge from "../components/Badge.svelte";
  import Diff from "../components/Diff.svelte";
  import LongText from "../components/LongText.svelte";
  import Text from "../components/Text.svelte";
  import { count } from "../text/format";
  import Effect from "./Effect.svelte";
  import { request } from "./request";

  let { approval }: { approval: Approval } = $props();
  const { effects, others, cut } = $derived(approval.preview);
  const { parts, whole } = $derived(request(approval));
  const led = $derived(effects.length + approval.changes.length + parts.length > 0);
  const told = $derived(parts.length ? whole : !cut && effects.length > 0);
  let toggled = $state<boolean>();
  const open = $derived(!led || (toggled ?? !told));
  const Chevron = $derived(open ? ChevronDown : ChevronRight);
</script>

<div
  class={["evidence", { led, beside: others.length && !open, unasked: led && open && toggled === undefined && !cut }]}
>
  {#if led}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div class="well" role="region" aria-label="What it would do" tabindex="0">
      {#if approval.changes.length}
        <p class="accepts"><strong>Allow also accepts {count(approval.changes.length, "changed tool")}</strong></p>
        {#each approval.changes as change, index (index)}<div class="change"><Diff text={change} /></div>{/each}
      {/if}
      {#each effects as effect, index (index)}<Effect {effect} />{/each}
      {#if parts.length}
        <dl>
          {#each parts as { label, text }, index (index)}
            <dt class="faint small">{label}</dt>
            <dd class="code"><LongText {text} /></dd>
          {/each}
        </dl>
      {/if}
    </div>
    {#if others.length && !open}
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
      <div class="others" role="region" aria-label="Its other arguments" tabindex="0">
        <dl>
          {#each others as { name, value }, index (index)}
            <dt class="faint small"><Text text={name} /></dt>
            <dd class="code wrap"><Text text={value} lines /></dd>
          {/each}
        </dl>
      </div>
    {/if}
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
    min-height: 104px;
    padding: 0 18px 10px;
  }

  .led {
    grid-template-rows: minmax(0, auto) min-content minmax(0, auto);
  }

  /* Arguments that opened by themselves must not push the end of the effect out of sight. */
  .unasked {
    grid-template-rows: minmax(0, max-content) min-content minmax(40px, 1fr);
  }

  /* However long the effect is, the other arguments keep some room. */
  .beside {
    grid-template-rows: minmax(0, auto) minmax(32px, auto) min-content;
  }

  .others dl {
    grid-template-columns: fit-content(40%) minmax(0, 1fr);
    row-gap: 2px;
    padding-block: 7px 0;
    overflow-wrap: anywhere;
  }

  [role="region"] {
    overflow-y: auto;
    border-radius: var(--radius);
  }

  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 7px 14px;
    padding: 10px 12px;
    line-height: 19px;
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
