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
  import { RAN } from "../history/filters";
  import { clientName, count, date } from "../text/format";

  let { digest }: { digest: Digest } = $props();
  const stopped = $derived(digest.stopped.reduce((sum, { calls }) => sum + calls, 0));

  function open(filters: Filters, call?: number) {
    go({ screen: "history", filters: { ...filters, since: digest.since, until: digest.until ?? undefined }, call });
  }
</script>

<div class="top">
  <div class="spacer">
    <h2>
      <button class="link" onclick={() => open({ decision: RAN })}>{count(digest.ran, "call")} ran</button>, and
      {stopped ? `${stopped.toLocaleString()} ${stopped === 1 ? "was" : "were"}` : "none was"} stopped
    </h2>
    <p class="faint small">
      {digest.until ? `From ${date(digest.since)} to ${date(digest.until)}.` : `Since ${date(digest.since)}.`}
      {#if !digest.complete}There were more calls than are counted here; History has them all.{/if}
    </p>
  </div>
  {#if digest.until}<Button onclick={() => call("away.dismiss", {}).catch(toast.fail)}>Dismiss digest</Button>{/if}
</div>
<ul aria-label="Stopped while you were away">
  {#each digest.stopped as { client, server, tool, decision, calls, last } (last)}
    <li>
      <button onclick={() => open({ client, server, tool, decision }, last)}>
        <span class="decision"><Badge {...DECISIONS[decision]} /></span>
        <code class="one-line"><Text text={tool} /></code>
        <span class="faint one-line"><Text text={clientName(client)} /> · <Text text={server} /></span>
        <span class="figures">{count(calls, "call")}</span>
      </button>
    </li>
  {/each}
</ul>

<style>
  .top {
    display: flex;
    flex: none;
    align-items: center;
    gap: 12px;
    padding: 16px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  ul {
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
