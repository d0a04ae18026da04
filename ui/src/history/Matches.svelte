<!-- How many calls match, and the way to the calls of a server or client whose name was searched for. -->
<script lang="ts">
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Text from "../components/Text.svelte";
  import type { Filters } from "../frame/route.svelte";
  import { BUILTIN, clientName, count } from "../text/format";

  let { filters, filtered, onname }: { filters: Filters; filtered: boolean; onname: (name: Filters) => void } =
    $props();
  const live = new Live(["history"], () => call("history.count", { filter: filters }));
  // The list says why it failed, and an old figure would be untrue.
  const counted = $derived(live.failure ? undefined : live.value);
  const verb = $derived(counted?.calls === 1 ? " matches" : " match");
</script>

<p class="faint small">
  {#if counted}
    <span class="figures" id="matches">
      {counted.more ? "More than " : ""}{count(counted.calls, "call")}{filtered ? verb : ""}
    </span>
    {#each counted.servers as server (server)}
      <button class="link one-line" onclick={() => onname({ server, tool: undefined })}>
        Show the calls to {#if server === BUILTIN}built-in tools{:else}the server <Text text={server} />{/if}
      </button>
    {/each}
    {#each counted.clients as client (client)}
      <button class="link one-line" onclick={() => onname({ client })}>
        Show the calls from <Text text={clientName(client)} />
      </button>
    {/each}
  {/if}
</p>

<style>
  p {
    display: flex;
    flex: none;
    align-items: center;
    gap: 16px;
    height: 28px;
    padding: 0 var(--gutter);
    border-top: 1px solid var(--line);
  }

  span {
    flex: none;
  }
</style>
