<!-- One server, with a tab for each thing that there is to know about it. -->
<script lang="ts">
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import Trash from "@lucide/svelte/icons/trash-2";
  import { Action } from "../api/action.svelte";
  import type { Server } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Header from "../components/Header.svelte";
  import Notice from "../components/Notice.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { count, launchLine } from "../text/format";
  import Tools from "../tools/Tools.svelte";
  import Connect from "./Connect.svelte";
  import Health from "./Health.svelte";
  import Log from "./Log.svelte";

  const TABS = { tools: "Tools", connect: "Connect a client", log: "Log" };

  let { server }: { server: Server } = $props();
  let tab = $state<keyof typeof TABS>("tools");
  let confirming = $state(false);
  const refreshing = new Action();
  const removing = new Action();

  function refresh() {
    return call("servers.refresh", { server: server.name, surroundings: null }).then(
      ({ name, tools }) => toast.show({ text: `${name} has ${count(tools, "tool")}.` }),
      toast.fail,
    );
  }

  async function remove() {
    const { name } = server;
    await call("servers.remove", { server: name });
    toast.show({ text: `Removed ${name}.` });
    go({ screen: "servers" });
  }
</script>

<Header title={server.name} subtitle={launchLine(server.launch)} code>
  <span class="health"><Health {server} /></span>
  <Button icon={RefreshCw} label="Refresh tools" busy={refreshing.busy} onclick={() => refreshing.run(refresh)} />
  <Button icon={Trash} label="Remove server" onclick={() => (confirming = true)} />
</Header>

{#if server.fault}
  <div class="fault"><Notice title="The server is not working" text={server.fault} /></div>
{/if}

<Tabs label="About this server" tabs={TABS} bind:value={tab} inset>
  {#if tab === "tools"}
    <Tools server={server.name} />
  {:else if tab === "connect"}
    <Connect server={server.name} />
  {:else}
    <Log server={server.name} />
  {/if}
</Tabs>

{#if confirming}
  <Dialog
    title="Remove {server.name}?"
    text="Its connections end, and its grants and stored secrets are forgotten. Its calls stay in the history."
    onclose={() => (confirming = false)}
  >
    {#if removing.failure}<Notice text={removing.failure.message} />{/if}
    {#snippet action()}
      <Button kind="danger" busy={removing.busy} onclick={() => removing.run(remove)}>Remove</Button>
    {/snippet}
  </Dialog>
{/if}

<style>
  .health {
    display: flex;
    flex: none;
    margin-right: 4px;
  }

  .fault {
    padding: 0 var(--gutter) 10px;
  }
</style>
