<!-- The earlier calls that a guard's reason speaks of. They are shown in place, since the prompt cannot read the history. -->
<script lang="ts">
  import type { Call } from "../api/generated";
  import Text from "../components/Text.svelte";
  import { gist } from "../text/json";

  let { calls, onopen }: { calls: Call[]; onopen?: (id: number) => void } = $props();
</script>

<ul class="small" aria-label="Earlier calls">
  {#each calls as call, index (index)}
    {const summary = $derived(gist(call.arguments, call.project))}
    <li title={summary}>
      {#if onopen}
        <button class="link faint figures" onclick={() => onopen(call.id)}>Call {call.id}</button>
      {:else}
        <span class="faint figures">Call {call.id}</span>
      {/if}
      <code class="one-line"><strong><Text text={call.tool} /></strong> <Text text={summary} /></code>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    gap: 1px;
    margin-top: 3px;
  }

  li {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 8px;
  }
</style>
