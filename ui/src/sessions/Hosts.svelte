<!-- The hosts that a session's calls named. -->
<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Globe from "@lucide/svelte/icons/globe";
  import type { SessionHost } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Empty from "../components/Empty.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { count } from "../text/format";

  const LIMIT =
    "Only hosts that a call names are listed. What a program reaches by itself, as `npm install` does, is not seen.";

  let { hosts, onopen }: { hosts: SessionHost[]; onopen: (call: number) => void } = $props();
</script>

<div class="fill hosts">
  {#if hosts.length}
    <ul aria-label="Hosts">
      {#each hosts as { host, reached, stopped, last_call } (host)}
        <li>
          <button title="Show the last call to it" onclick={() => onopen(last_call)}>
            <Globe size={15} class="faint" />
            <code class="spacer wrap"><Text text={host} /></code>
            {#if stopped}<Badge tone="deny" icon={Ban} label="{stopped.toLocaleString()} stopped" />{/if}
            <span class={["figures", { faint: !reached }]}>{reached ? count(reached, "call") : "Not reached"}</span>
            <ChevronRight size={15} class="faint" />
          </button>
        </li>
      {/each}
    </ul>
    <p class="faint small"><Message text={LIMIT} /></p>
  {:else}
    <Empty icon={Globe} title="No call named a host" text={LIMIT} />
  {/if}
</div>

<style>
  .hosts {
    border-top: 1px solid var(--line);
  }

  ul {
    overflow-y: auto;
  }

  button {
    display: flex;
    align-items: center;
    gap: 12px;
    width: 100%;
    padding: 10px var(--gutter);
    border-bottom: 1px solid var(--line);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  .figures {
    flex: 0 0 84px;
    text-align: end;
  }

  p {
    padding: 12px var(--gutter);
  }
</style>
