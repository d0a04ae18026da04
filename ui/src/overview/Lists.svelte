<!-- The limits that are nearly spent, the busiest tools and the latest refusals. -->
<script lang="ts">
  import type { Overview } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Text from "../components/Text.svelte";
  import { DECISIONS } from "../components/tones";
  import { go, type Filters } from "../frame/route.svelte";
  import { serverOf, toolOf } from "../history/naming";
  import { clientName, period, serverName, when } from "../text/format";
  import Rows from "./Rows.svelte";

  let { overview, span }: { overview: Overview; span: Filters } = $props();
  const most = $derived(overview.tools[0]?.calls ?? 1);

  const open = (filters: Filters, call?: number) => go({ screen: "history", filters, call });
</script>

{#snippet name(tool: string, aside: string)}
  <span class="spacer one-line faint small" title="{tool} · {aside}">
    <code><Text text={tool} /></code>
    <Text text={aside} />
  </span>
{/snippet}

{#if overview.limits.length}
  <Rows
    title="Limits nearly spent"
    items={overview.limits}
    onopen={({ server, tool, client, seconds }) =>
      open({ server, tool, client, ran: true, since: Date.now() - seconds * 1000 })}
  >
    {#snippet row({ server, tool, client, spent, max, seconds, observed })}
      {@render name(tool, `${serverName(server)} · ${clientName(client)}`)}
      {#if observed}<Badge label="Not enforced" />{/if}
      <span class="figure figures">
        {spent.toLocaleString()} of {max.toLocaleString()} <span class="faint">per {period(seconds)}</span>
      </span>
      <span class="bar track" data-tone={spent >= max ? "deny" : "limit"}>
        <span style:width="{Math.min(spent / max, 1) * 100}%"></span>
      </span>
    {/snippet}
  </Rows>
{/if}

<div>
  <Rows
    title="Busiest tools"
    items={overview.tools}
    empty="No tool was called in this time."
    onopen={({ server, tool }) => open({ server, tool, ...span })}
  >
    {#snippet row({ server, tool, calls, refused })}
      {@render name(tool, serverName(server))}
      {#if refused}<span class="figure faint small figures">{refused.toLocaleString()} stopped</span>{/if}
      <span class="bar optional">
        <span style:width="{((calls - refused) / most) * 100}%"></span>
        <span data-tone="deny" style:width="{(refused / most) * 100}%"></span>
      </span>
      <span class="figure calls figures">{calls.toLocaleString()}</span>
    {/snippet}
  </Rows>
  <Rows
    title="Recent refusals"
    items={overview.refusals}
    empty="No call was stopped in this time."
    onopen={({ id }) => open({ ...span, ran: false }, id)}
  >
    {#snippet row(call)}
      <span class="decision"><Badge {...DECISIONS[call.decision]} /></span>
      {@render name(toolOf(call), serverOf(call))}
      <time class="figure optional faint small figures">{when(call.time)}</time>
    {/snippet}
  </Rows>
</div>

<style>
  div {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 12px;
  }

  code {
    margin-right: 4px;
    color: var(--ink);
    font-weight: 600;
  }

  .figure {
    flex: none;
  }

  .calls {
    min-width: 40px;
    text-align: end;
  }

  .decision {
    display: flex;
    flex: none;
    width: 100px;
  }

  .bar {
    display: flex;
    flex: none;
    width: 96px;
    height: 6px;
    overflow: hidden;
    border-radius: 3px;
  }

  .track {
    margin-left: 4px;
    background: var(--selected);
  }

  .bar span {
    background: var(--tone, var(--line-strong));
  }

  @container (max-width: 400px) {
    .optional {
      display: none;
    }
  }
</style>
