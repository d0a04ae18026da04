<!-- The main window: the sidebar, what must be said on every screen, and the chosen screen. -->
<script lang="ts">
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Approvals from "../approvals/Approvals.svelte";
  import Toast from "../components/Toast.svelte";
  import History from "../history/History.svelte";
  import ServerScreen from "../servers/ServerScreen.svelte";
  import Servers from "../servers/Servers.svelte";
  import Banners from "./Banners.svelte";
  import GatewayDown from "./GatewayDown.svelte";
  import { route } from "./route.svelte";
  import Sidebar from "./Sidebar.svelte";

  const status = new Live(["status", "approvals", "servers"], () => call("status", {}));
  const servers = new Live(["servers", "status"], () => call("servers.list", {}));
  const at = $derived(route());
  const server = $derived(at.screen === "server" ? servers.value?.find(({ name }) => name === at.server) : undefined);
</script>

<div class="app">
  <Sidebar status={link.up ? status.value : undefined} servers={servers.value ?? []} />
  <main>
    {#if !link.up}
      <GatewayDown />
    {:else}
      {#if status.value}<Banners status={status.value} {server} />{/if}
      {#if at.screen === "approvals"}
        <Approvals />
      {:else if at.screen === "history"}
        {#key at}<History servers={servers.value ?? []} initial={at.filters} />{/key}
      {:else if server}
        {#key server.id}<ServerScreen {server} />{/key}
      {:else}
        <Servers {servers} />
      {/if}
    {/if}
    <Toast />
  </main>
</div>

<style>
  .app {
    display: flex;
    height: 100%;
    background: var(--canvas);
  }

  main {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    margin: 8px 8px 8px 0;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--surface);
    box-shadow: var(--shadow-small);
  }
</style>
