<!-- One server, with a tab for each thing that there is to know about it. -->
<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import History from "@lucide/svelte/icons/history";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import Pencil from "@lucide/svelte/icons/pencil";
  import Power from "@lucide/svelte/icons/power";
  import PowerOff from "@lucide/svelte/icons/power-off";
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import Trash from "@lucide/svelte/icons/trash-2";
  import Wrench from "@lucide/svelte/icons/wrench";
  import { Action } from "../api/action.svelte";
  import type { Server } from "../api/generated";
  import { call, Failure } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Grade from "../components/Grade.svelte";
  import Header from "../components/Header.svelte";
  import Notice from "../components/Notice.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { go, route } from "../frame/route.svelte";
  import { drafts } from "../policy/draft.svelte";
  import Policy from "../policy/Policy.svelte";
  import Record from "../record/Record.svelte";
  import Confined from "../sandbox/Confined.svelte";
  import Sandbox from "../sandbox/Sandbox.svelte";
  import { count } from "../text/format";
  import Tools from "../tools/Tools.svelte";
  import Connect from "./Connect.svelte";
  import EditServer from "./EditServer.svelte";
  import Grants from "./Grants.svelte";
  import Health from "./Health.svelte";
  import Log from "./Log.svelte";
  import Observing from "./Observing.svelte";
  import RemoveServer from "./RemoveServer.svelte";
  import { shortLine } from "./short";
  import SignIn from "./SignIn.svelte";

  let { server }: { server: Server } = $props();

  const at = route();
  /** Where the route points within the first tab. Coming back to that tab does not point there again. */
  let start = $state.raw(at.screen === "server" ? at : undefined);
  let tab = $state<keyof typeof tabs>((at.screen === "server" && at.tab !== "hooks" && at.tab) || "tools");
  let dialog = $state<"edit" | "sign-in" | "remove">();
  const refreshing = new Action();
  const onclose = () => (dialog = undefined);

  const tabs = $derived({
    tools: "Tools",
    policy: drafts.get(server.name)?.changed ? "Policy (not saved)" : "Policy",
    record: "Record",
    sandbox: "Sandbox",
    connect: "Connect a client",
    proxy: "Proxy URL",
    log: "Log",
  });

  /** The server's own output, which may follow, is in its log. */
  const cause = $derived(server.fault?.replace(/(?: [^.\n]*:)?\n.*/s, ""));

  function show(next: typeof tab) {
    [tab, start] = [next, undefined];
  }

  async function refresh() {
    const { name } = server;
    try {
      const { tools } = await call("servers.refresh", { server: name, surroundings: null });
      toast.show({ text: `${name} has ${count(tools, "tool")}.` });
    } catch (thrown) {
      // A server's fault is shown above its tabs.
      const now = (await call("servers.list", {}).catch(() => [])).find((other) => other.name === name);
      if (now?.fault && !now.disabled && Failure.from(thrown).code !== "invalid")
        toast.show({ text: `${name} did not list its tools.` });
      else toast.fail(thrown);
    }
  }

  function setDisabled(disabled: boolean) {
    call("servers.disable", { server: server.name, disabled }).catch(toast.fail);
  }
</script>

<Header title={server.name} subtitle={shortLine(server.launch)} code>
  <span class="health">
    <Confined state={server.sandbox} /><Observing {server} /><Health {server} />{#if server.grade}<Grade
        letter={server.grade}
      />{/if}
  </span>
  <Button icon={RefreshCw} label="Refresh tools" busy={refreshing.busy} onclick={() => refreshing.run(refresh)} />
  {#if server.launch.kind === "remote"}
    <Button icon={KeyRound} label="Sign in or out" onclick={() => (dialog = "sign-in")} />
  {/if}
  <Button icon={Pencil} label="Edit server" onclick={() => (dialog = "edit")} />
  <Button
    icon={server.disabled ? Power : PowerOff}
    label={server.disabled ? "Enable server" : "Disable server"}
    onclick={() => setDisabled(!server.disabled)}
  />
  <Button icon={Trash} label="Remove server" onclick={() => (dialog = "remove")} />
</Header>

{#if server.bypassed_by.length}
  <div class="notice">
    <Notice
      icon={ShieldOff}
      title="Not protected in {server.bypassed_by.join(', ')}"
      text="Calls from there go around the booth, and none of these rules apply to them."
    >
      {#snippet action()}<Button onclick={() => go({ screen: "clients" })}>Open Clients</Button>{/snippet}
    </Notice>
  </div>
{/if}

<div class="notice">
  {#if server.disabled}
    <Notice tone="hide" icon={PowerOff} title="Disabled" text="Its tools are hidden and its calls refused.">
      {#snippet action()}<Button onclick={() => setDisabled(false)}>Enable</Button>{/snippet}
    </Notice>
  {:else if server.needs_login}
    <Notice
      tone="ask"
      icon={KeyRound}
      title="This server needs you to sign in"
      text="Until then its calls fail. You sign in with your browser."
    >
      {#snippet action()}<Button onclick={() => (dialog = "sign-in")}>Sign in…</Button>{/snippet}
    </Notice>
  {:else if server.fault}
    <Notice title="The server is not working" text={cause}>
      {#snippet action()}
        {#if tab !== "log"}<Button onclick={() => show("log")}>Show the log</Button>{/if}
        <Button busy={refreshing.busy} onclick={() => refreshing.run(refresh)}>Try again</Button>
      {/snippet}
    </Notice>
  {/if}
</div>

<Tabs label="About this server" {tabs} bind:value={() => tab, show} inset>
  {#if tab === "tools"}
    {#if server.unreviewed}<div class="changed">
        <Notice
          tone="ask"
          icon={FileDiff}
          title="{count(server.unreviewed, 'definition')} to review"
          text="The server lists something that you have not accepted."
        >
          {#snippet action()}<Button onclick={() => show("record")}>Review</Button>{/snippet}
        </Notice>
      </div>{/if}
    {#if server.inherited}<div class="changed"><Notice tone="hide" icon={History} text={server.inherited} /></div>{/if}
    <Tools server={server.name} tool={start?.tool} from={start?.from}>
      {#snippet unlisted()}
        <Empty
          icon={Wrench}
          title="No tools yet"
          text={server.needs_login
            ? "They are listed once you have signed in."
            : "The server has not listed any. Its log may say why."}
        >
          {#if !server.needs_login}
            <Button icon={RefreshCw} busy={refreshing.busy} onclick={() => refreshing.run(refresh)}>
              List them again
            </Button>
            <Button onclick={() => show("log")}>Show the log</Button>
          {/if}
        </Empty>
      {/snippet}
    </Tools>
  {:else if tab === "policy"}
    <Policy
      server={server.name}
      clients={server.clients}
      tool={start?.tool}
      policy={start?.policy}
      revision={start?.revision}
    />
  {:else if tab === "record"}
    <Record server={server.name} />
  {:else if tab === "sandbox"}
    <Sandbox server={server.name} />
  {:else if tab === "connect"}
    <Connect server={server.name} />
  {:else if tab === "proxy"}
    <Grants server={server.name} />
  {:else}
    <Log server={server.name} />
  {/if}
</Tabs>

{#if dialog === "edit"}
  <EditServer {server} {onclose} />
{:else if dialog === "sign-in"}
  <SignIn {server} {onclose} />
{:else if dialog === "remove"}
  <RemoveServer server={server.name} {onclose} />
{/if}

<style>
  .health {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    margin-right: 4px;
  }

  .notice:has(:global(*)) {
    padding: 0 var(--gutter) 10px;
  }

  .changed {
    margin-bottom: -4px;
    padding: 12px var(--gutter) 0;
  }
</style>
