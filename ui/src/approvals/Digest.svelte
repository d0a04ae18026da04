<!-- What ran and what was stopped while the user was away. -->
<script lang="ts">
  import type { Digest } from "../api/generated";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { DECISIONS } from "../components/tones";
  import { go, type Filters } from "../frame/route.svelte";
  import { clientName, count, date } from "../text/format";

  let { digest }: { digest: Digest } = $props();

  function open({ since, until }: Digest, filters: Filters, call?: number) {
    go({ screen: "history", filters: { since, until: until ?? undefined, ...filters }, call });
  }
</script>

<div class="all">
  {#each [digest, ...digest.earlier] as one (one.since)}
    {const stopped = $derived(one.stopped.reduce((sum, { calls }) => sum + calls, 0))}
    <div class="top">
      <div class="spacer">
        <h2>
          <button class="link" onclick={() => open(one, { ran: true })}>{count(one.ran, "call")} ran</button>, and
          {stopped ? `${stopped.toLocaleString()} ${stopped === 1 ? "was" : "were"}` : "none was"} stopped
        </h2>
        <p class="faint small">
          {one.until ? `From ${date(one.since)} to ${date(one.until)}.` : `Since ${date(one.since)}.`}
          {#if !one.complete}There were more calls than are counted here; History has them all.{/if}
        </p>
      </div>
      {#if one === digest && digest.until}
        <Button onclick={() => call("away.dismiss", {}).catch(toast.fail)}>
          {digest.earlier.length ? "Dismiss all" : "Dismiss digest"}
        </Button>
      {/if}
    </div>
    <ul aria-label="Stopped while you were away">
      {#each one.stopped as { client, server, tool, decision, calls, last, since } (last)}
        <li>
          <button onclick={() => open(one, { client, server, tool, decision, since, ran: false }, last)}>
            <span class="decision"><Badge {...DECISIONS[decision]} /></span>
            <code class="one-line"><Text text={tool} /></code>
            <span class="faint one-line"><Text text={clientName(client)} /> · <Text text={server} /></span>
            <span class="figures">{count(calls, "call")}</span>
          </button>
        </li>
      {/each}
    </ul>
  {/each}
</div>

<style>
  .top {
    display: flex;
    flex: none;
    align-items: center;
    gap: 12px;
    padding: 16px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .all {
    overflow-y: auto;
  }

  li button {
    display: grid;
    grid-template-columns: 104px 1fr 1fr 80px;
    align-items: center;
    gap: 12px;
    width: 100%;
    height: 38px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
    outline-offset: -2px;
  }

  li button:hover {
    background: var(--hover);
  }

  .decision {
    display: flex;
  }

  code {
    font-weight: 700;
  }

  .figures {
    text-align: end;
  }
</style>
