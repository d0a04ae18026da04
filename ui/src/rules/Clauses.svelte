<!-- A rule's sentences, as the gateway words them. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { Clause } from "../api/generated";
  import Message from "../components/Message.svelte";
  import { CONTROLS } from "../components/tones";
  import { date } from "../text/format";

  /** `after` follows each sentence. */
  let { clauses, after }: { clauses: Clause[]; after?: Snippet<[Clause]> } = $props();
</script>

<ul class="small">
  {#each clauses as clause, index (index)}
    {const Glyph = $derived(CONTROLS[clause.tone].icon)}
    <li data-tone={clause.tone}>
      <span class="glyph"><Glyph size={12} strokeWidth={2.4} /></span>
      <span class="words">
        <Message text={clause.text} />{#if clause.until}, until {date(clause.until)}{/if}
        {@render after?.(clause)}
      </span>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    gap: 2px;
    color: var(--ink-soft);
    white-space: normal;
  }

  ul:empty {
    display: none;
  }

  li {
    display: flex;
    gap: 6px;
  }

  .glyph {
    display: flex;
    flex: none;
    align-items: center;
    height: 1lh;
    color: var(--tone);
  }

  .words {
    overflow-wrap: anywhere;
  }
</style>
