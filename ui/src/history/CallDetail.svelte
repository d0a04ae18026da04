<script lang="ts">
  import Eraser from "@lucide/svelte/icons/eraser";
  import ListPlus from "@lucide/svelte/icons/list-plus";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import X from "@lucide/svelte/icons/x";
  import type { Call, Server } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Arguments from "../components/Arguments.svelte";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Loaded from "../components/Loaded.svelte";
  import LongText from "../components/LongText.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { BUILTIN, clientName, date, duration } from "../text/format";
  import { pretty } from "../text/json";
  import Changes from "../undo/Changes.svelte";
  import { look, would } from "./fates";
  import { OUTCOMES, RAN } from "./filters";
  import Forget from "./Forget.svelte";
  import { serverOf, toolOf } from "./naming";

  type Props = {
    id: number;
    servers: Server[];
    /** It is shown within its session, so it needs no link there. */
    inSession: boolean;
    onconnection: (id: string) => void;
    onforgotten: (call: Call) => void;
    onclose: () => void;
  };

  let { id, servers, inSession, onconnection, onforgotten, onclose }: Props = $props();
  let forgetting = $state(false);
  const detail = new Live(["history"], () => call("history.get", { id }));
  // Through a plain string, so that it is laid out once however often the history changes.
  const result = $derived(detail.value?.result ?? null);

  async function openRevision({ server, client, revision }: Call) {
    const grants = server === BUILTIN ? [] : await call("grants.list", { server });
    const policy = grants.find((grant) => grant.client === client)?.policy;
    go({ screen: "server", server, tab: "policy", policy, revision: revision ?? undefined });
  }

  function outcome(call: Call): string {
    if (call.outcome) return OUTCOMES[call.outcome] + (call.duration === null ? "" : `, ${duration(call.duration)}`);
    if (call.waiting) return "Waiting for your answer";
    return call.observed || RAN.includes(call.decision) ? "Running" : "Did not run";
  }

  function facts(call: Call): [string, string][] {
    const all = {
      Outcome: outcome(call),
      Time: date(call.time),
      Client: clientName(call.client),
      Server: serverOf(call),
      Tool: call.client_tool,
      Hosts: call.hosts.join(", "),
      Project: call.project && link.shorten(call.project),
      Method: call.method === "tools/call" ? null : call.method,
    };
    return Object.entries(all).flatMap(([name, value]) => (value ? [[name, value] as [string, string]] : []));
  }
</script>

<Loaded live={detail} what="the call">
  {#snippet children({ call })}
    {const known = $derived(call.server === BUILTIN || servers.some(({ name }) => name === call.server))}
    <header>
      <h2 class="code wrap spacer"><Text text={toolOf(call)} /></h2>
      <Badge {...look(call)} />
      <Button kind="quiet" icon={X} label="Close" onclick={onclose} />
    </header>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div class="body" role="region" aria-label="Details" tabindex="0">
      {#if call.unprotected !== null}
        <Notice
          tone="ask"
          icon={ShieldOff}
          title="This server is not protected"
          text="The client's hook reported the call, and the built-in tool `other` decided it. The server's tools have no rules of their own until you protect it."
        >
          <button class="link" onclick={() => go({ screen: "clients" })}>Open Clients</button>
        </Notice>
      {/if}
      {#if call.observed}
        <p>The policy only observed, so the call ran{would(call) ? " in spite of its rules" : ""}.</p>
      {/if}
      {#if call.message}<p class="wrap"><Message text={call.message} /></p>{/if}
      {#if call.forgotten}
        <p>This call was forgotten: its arguments, result and reason were erased.</p>
      {:else if call.cut && call.arguments === "null"}
        <p>Its arguments are no longer in the history.</p>
      {:else}
        <div>
          <h3>Arguments{call.cut ? " (long values were shortened for the history)" : ""}</h3>
          <Arguments json={call.arguments} />
        </div>
      {/if}
      <dl>
        {#each facts(call) as [name, value] (name)}
          <dt class="faint">{name}</dt>
          <dd class="wrap"><Text text={value} /></dd>
        {/each}
        <dt class="faint">Call</dt>
        <dd class="figures">{call.id}</dd>
        {#if !inSession}
          <dt class="faint">Session</dt>
          <dd>
            <button class="link" onclick={() => go({ screen: "session", id: call.session, call: id })}>
              Show the whole run
            </button>
          </dd>
        {/if}
        {#if call.server !== BUILTIN}
          <dt class="faint">Connection</dt>
          <dd><button class="link" onclick={() => onconnection(call.connection)}>Show all its calls</button></dd>
        {/if}
        {#if call.rule}
          <dt class="faint">Rule</dt>
          <dd class="wrap"><code><Text text={call.rule} /></code></dd>
        {/if}
        {#if call.revision !== null}
          <dt class="faint">Policy</dt>
          <dd>
            {#if known}
              <button class="link" onclick={() => openRevision(call).catch(toast.fail)}>
                Revision {call.revision}
              </button>
            {:else}
              Revision {call.revision}
            {/if}
          </dd>
        {/if}
      </dl>
      <!-- It loads later, so it stands below what can be clicked. -->
      <Changes of={{ kind: "call", id }} />
      {#if result !== null}
        <div>
          <h3>Result</h3>
          <div class="result well code"><LongText text={pretty(result)} /></div>
        </div>
      {/if}
    </div>
    {#if !call.forgotten}
      <footer>
        {#if !call.waiting}<Button kind="quiet" icon={Eraser} onclick={() => (forgetting = true)}>Forget…</Button>{/if}
        {#if known && call.method === "tools/call"}
          <Button
            icon={ListPlus}
            onclick={() => go({ screen: "server", server: call.server, tab: "tools", tool: call.tool, from: call })}
          >
            Make a rule from this
          </Button>
        {/if}
        {#if call.waiting}<Button kind="primary" onclick={() => go({ screen: "approvals" })}>Answer</Button>{/if}
      </footer>
    {/if}
  {/snippet}
</Loaded>

{#if forgetting}<Forget {id} {onforgotten} onclose={() => (forgetting = false)} />{/if}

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
    flex: 1;
    align-content: start;
    gap: 16px;
    padding: 2px 18px 18px;
    overflow-y: auto;
  }

  dl {
    display: grid;
    grid-template-columns: 86px 1fr;
    gap: 5px 0;
  }

  footer {
    display: flex;
    flex: none;
    justify-content: flex-end;
    gap: 8px;
    padding: 10px 18px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  h3 {
    margin-bottom: 6px;
  }

  .result {
    padding: 10px 12px;
    line-height: 1.55;
  }
</style>
