<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import type { Call } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Arguments from "../components/Arguments.svelte";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Loaded from "../components/Loaded.svelte";
  import LongText from "../components/LongText.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { DECISIONS, WAITING } from "../components/tones";
  import { clientName, date, duration } from "../text/format";
  import { pretty } from "../text/json";

  const OUTCOMES = { ok: "Succeeded", error: "Failed", cancelled: "Cancelled", unknown: "Unknown: it may have run" };

  let { id, onclose }: { id: number; onclose: () => void } = $props();
  const detail = new Live(["history"], () => call("history.get", { id }));

  function outcome(call: Call): string {
    if (call.outcome) return OUTCOMES[call.outcome] + (call.duration === null ? "" : `, ${duration(call.duration)}`);
    if (call.waiting) return "Waiting for your answer";
    return call.observed || call.decision === "allowed" || call.decision === "approved" ? "Running" : "Did not run";
  }

  function facts(call: Call): [string, string][] {
    const all = {
      Outcome: outcome(call),
      Time: date(call.time),
      Client: clientName(call.client),
      Server: call.server,
      Project: call.project && link.shorten(call.project),
      Method: call.method === "tools/call" ? null : call.method,
      Rule: call.rule,
      Revision: call.revision?.toString(),
    };
    return Object.entries(all).flatMap(([name, value]) => (value ? [[name, value] as [string, string]] : []));
  }
</script>

<Loaded live={detail} what="the call">
  {#snippet children({ call, result })}
    <header>
      <h2 class="code wrap spacer"><Text text={call.tool} /></h2>
      <Badge {...call.waiting ? WAITING : DECISIONS[call.decision]} />
      <Button kind="quiet" icon={X} label="Close" onclick={onclose} />
    </header>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div class="body" role="region" aria-label="Details" tabindex="0">
      {#if call.message}<p class="wrap"><Message text={call.message} /></p>{/if}
      {#if call.observed}<p>The policy only observes, so the call was forwarded whatever the decision.</p>{/if}
      <dl>
        {#each facts(call) as [name, value] (name)}
          <dt class="faint">{name}</dt>
          <dd class="wrap"><Text text={value} /></dd>
        {/each}
      </dl>
      <div>
        <h3>Arguments{call.cut ? " (long values were shortened for the history)" : ""}</h3>
        <Arguments json={call.arguments} />
      </div>
      {#if result !== null}
        <div>
          <h3>Result</h3>
          <div class="result well code"><LongText text={pretty(result)} /></div>
        </div>
      {/if}
    </div>
  {/snippet}
</Loaded>

<style>
  header {
    --control: 26px;
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    max-height: 40%;
    padding: 14px 12px 10px 18px;
    overflow-y: auto;
  }

  h2 {
    font-size: 14px;
    font-weight: 700;
  }

  .body {
    display: grid;
    gap: 16px;
    padding: 2px 18px 18px;
    overflow-y: auto;
  }

  dl {
    display: grid;
    grid-template-columns: 76px 1fr;
    gap: 5px 0;
  }

  h3 {
    margin-bottom: 6px;
  }

  .result {
    padding: 10px 12px;
    line-height: 1.55;
  }
</style>
