<!-- One server, with a tab for each thing that there is to know about it. -->
<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import Pencil from "@lucide/svelte/icons/pencil";
  import PowerOff from "@lucide/svelte/icons/power-off";
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import Trash from "@lucide/svelte/icons/trash-2";
  import { Action } from "../api/action.svelte";
  import type { Server } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Grade from "../components/Grade.svelte";
  import Header from "../components/Header.svelte";
  import Notice from "../components/Notice.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { go, route } from "../frame/route.svelte";
  import { drafts } from "../policy/draft.svelte";
  import Policy from "../policy/Policy.svelte";
  import Record from "../record/Record.svelte";
  import { count, launchLine } from "../text/format";
  import Tools from "../tools/Tools.svelte";
  import Confirm from "./Confirm.svelte";
  import Connect from "./Connect.svelte";
  import EditServer from "./EditServer.svelte";
  import Grants from "./Grants.svelte";
  import Health from "./Health.svelte";
  import { needsSignIn } from "./launch";
  import Log from "./Log.svelte";
  import SignIn from "./SignIn.svelte";

  let { server }: { server: Server } = $props();

  const at = route();
  /** Where the route points within the first tab. Coming back to that tab does not point there again. */
  let start = $state.raw(at.screen === "server" ? at : undefined);
  let tab = $state<keyof typeof tabs>((at.screen === "server" && at.tab) || "tools");
  let dialog = $state<"edit" | "sign-in" | "remove">();
  const refreshing = new Action();
  const onclose = () => (dialog = undefined);

  const tabs = $derived({
    tools: "Tools",
    policy: drafts.get(server.name)?.changed ? "Policy (not saved)" : "Policy",
    record: "Record",
    connect: "Connect a client",
    proxy: "Proxy URL",
    log: "Log",
  });

  function show(next: typeof tab) {
    [tab, start] = [next, undefined];
  }

  function refresh() {
    return call("servers.refresh", { server: server.name, surroundings: null }).then(
      ({ name, tools }) => toast.show({ text: `${name} has ${count(tools, "tool")}.` }),
      toast.fail,
    );
  }

  function setDisabled(disabled: boolean) {
    call("servers.disable", { server: server.name, disabled }).catch(toast.fail);
  }

  async function remove() {
    const { name } = server;
    await call("servers.remove", { server: name });
    drafts.delete(name);
    toast.show({ text: `Removed ${name}.` });
    go({ screen: "servers" });
  }
</script>

<Header title={server.name} subtitle={launchLine(server.launch)} code>
  <span class="health"><Health {server} /><Grade letter={server.grade} /></span>
  <Button icon={RefreshCw} label="Refresh tools" busy={refreshing.busy} onclick={() => refreshing.run(refresh)} />
  {#if server.launch.kind === "remote"}
    <Button icon={KeyRound} label="Sign in or out" onclick={() => (dialog = "sign-in")} />
  {/if}
  <Button icon={Pencil} label="Edit server" onclick={() => (dialog = "edit")} />
  <Button
    icon={PowerOff}
    label={server.disabled ? "Enable server" : "Disable server"}
    onclick={() => setDisabled(!server.disabled)}
  />
  <Button icon={Trash} label="Remove server" onclick={() => (dialog = "remove")} />
</Header>

<div class="notice">
  {#if server.disabled}
    <Notice tone="hide" icon={PowerOff} title="Disabled" text="Its tools are hidden and its calls refused.">
      {#snippet action()}<Button onclick={() => setDisabled(false)}>Enable</Button>{/snippet}
    </Notice>
  {:else if needsSignIn(server)}
    <Notice
      tone="ask"
      icon={KeyRound}
      title="This server needs you to sign in"
      text={server.fault?.replace(/ Run `toolbooth server login .*/s, "")}
    >
      {#snippet action()}<Button onclick={() => (dialog = "sign-in")}>Sign in…</Button>{/snippet}
    </Notice>
  {:else if server.fault}
    <Notice title="The server is not working" text={server.fault} />
  {/if}
</div>

<Tabs label="About this server" {tabs} bind:value={() => tab, show} inset>
  {#if tab === "tools"}
    {#if server.unreviewed}<div class="changed">
        <Notice
          tone="ask"
          icon={FileDiff}
          title="{count(server.unreviewed, 'tool')} changed"
          text="The server no longer lists what you last accepted."
        >
          {#snippet action()}<Button onclick={() => show("record")}>Review</Button>{/snippet}
        </Notice>
      </div>{/if}
    <Tools server={server.name} tool={start?.tool} from={start?.from} />
  {:else if tab === "policy"}
    <Policy server={server.name} tool={start?.tool} />
  {:else if tab === "record"}
    <Record server={server.name} />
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
  <SignIn server={server.name} {onclose} />
{:else if dialog === "remove"}
  <Confirm
    title="Remove {server.name}?"
    text="Its connections end, and its grants and stored secrets are forgotten. Its calls stay in the history."
    verb="Remove"
    work={remove}
    {onclose}
  />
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
    padding: 12px var(--gutter) 0;
  }
</style>
