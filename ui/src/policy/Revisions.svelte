<!-- Every revision of a policy, newest first. -->
<script lang="ts">
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { date, when } from "../text/format";
  import RevisionDiff from "./RevisionDiff.svelte";

  const AT_ONCE = 100;
  const SOURCES: Record<string, string> = {
    first: "First rules",
    file: "File saved",
    set: "Text replaced",
    edit: "Rule changed",
    convert: "Converted",
    answer: "Answer remembered",
    import: "Imported",
    restore: "Restored",
    undo: "Undone",
  };

  /** `opened` is the revision whose changes are shown. */
  let { policy, opened = $bindable() }: { policy: string; opened?: number } = $props();
  let most = $state(AT_ONCE);
  const log = new Live(["servers"], () => call("policies.log", { policy }));
  const active = $derived(log.value?.find(({ active }) => active)?.revision);
  const shown = $derived(log.value?.find(({ revision }) => revision === opened));
</script>

<Loaded live={log} what="the revisions">
  {#snippet children(all)}
    <ul>
      {#each all.slice(0, most) as one (one.revision)}
        <li>
          <button onclick={() => (opened = one.revision)}>
            <span class="row">
              <strong class="figures">{one.revision}</strong>
              <span class="one-line spacer">{SOURCES[one.source] ?? one.source}</span>
              {#if one.active}<Badge label="In force" />{/if}
              <time class="faint small figures" title={date(one.time)}>{when(one.time)}</time>
            </span>
            <span class="faint small one-line"><Text text={one.summary} /></span>
          </button>
        </li>
      {/each}
    </ul>
    {#if all.length > most}<button class="link" onclick={() => (most += AT_ONCE)}>Show older ones</button>{/if}
  {/snippet}
</Loaded>

{#if shown && active}<RevisionDiff
    {policy}
    revision={shown}
    {active}
    all={log.value ?? []}
    onclose={() => (opened = undefined)}
  />{/if}

<style>
  ul {
    margin: -6px -8px;
  }

  li button {
    display: grid;
    gap: 2px;
    width: 100%;
    padding: 7px 8px;
    border-radius: var(--radius);
    outline-offset: -2px;
  }

  li button:hover {
    background: var(--hover);
  }

  .row {
    display: flex;
    align-items: center;
    gap: 7px;
  }

  time,
  strong {
    flex: none;
  }
</style>
