<!-- The main window: the sidebar, what must be said on every screen, and the chosen screen. -->
<script lang="ts">
  import Play from "@lucide/svelte/icons/play";
  import { tick } from "svelte";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Approvals from "../approvals/Approvals.svelte";
  import Builtin from "../builtin/Builtin.svelte";
  import { coverage } from "../builtin/coverage";
  import Clients from "../clients/Clients.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Toast from "../components/Toast.svelte";
  import FirstRun from "../first-run/FirstRun.svelte";
  import LockOffer from "../first-run/LockOffer.svelte";
  import History from "../history/History.svelte";
  import Overview from "../overview/Overview.svelte";
  import Protections from "../protections/Protections.svelte";
  import ServerScreen from "../servers/ServerScreen.svelte";
  import Servers from "../servers/Servers.svelte";
  import SessionScreen from "../sessions/SessionScreen.svelte";
  import Settings from "../settings/Settings.svelte";
  import { BUILTIN } from "../text/format";
  import Banners from "./Banners.svelte";
  import { enterScreen, keepFocus } from "./focus";
  import GatewayDown from "./GatewayDown.svelte";
  import { go, route } from "./route.svelte";
  import Sidebar from "./Sidebar.svelte";

  const status = new Live(["status", "approvals", "servers"], () => call("status", {}));
  const servers = new Live(["servers", "status"], () => call("servers.list", {}));
  const hooks = new Live(["clients"], () => call("clients.hooks", {}));
  const covered = $derived(hooks.value && !link.demo ? coverage(hooks.value.hooks) : undefined);
  /** Absent until it is known. Someone with hooks and no server has started too. */
  const started = $derived.by(() => {
    if (servers.value?.length || covered?.active.length || covered?.lapsed.length) return true;
    return servers.value && (hooks.value || hooks.failure) ? false : undefined;
  });
  const at = $derived(route());
  const server = $derived(at.screen === "server" ? servers.value?.find(({ name }) => name === at.server) : undefined);

  let offerLock = $state(false);

  $effect(() => {
    if (at.screen !== "start" || started === undefined) return;
    offerLock = !link.demo && started;
    go(link.demo ? { screen: "history", view: "calls" } : { screen: started ? "overview" : "first-run" });
  });

  keepFocus();
  $effect(() => {
    void at;
    void tick().then(enterScreen);
  });
</script>

<div class="app">
  <Sidebar
    status={link.up ? status.value : undefined}
    servers={servers.value ?? []}
    {covered}
    isNew={link.up && started === false}
  />
  <main tabindex="-1">
    {#if link.up && status.value}<Banners status={status.value} servers={servers.value ?? []} {server} />{/if}
    {#if at.screen === "settings" && !link.demo}
      <Settings status={link.up ? status.value : undefined} />
    {:else if !link.up}
      <GatewayDown />
    {:else}
      {#if at.screen === "start"}
        <Loaded live={servers} what="the servers"><span></span></Loaded>
      {:else if link.demo && ["first-run", "clients", "settings"].includes(at.screen)}
        <Empty icon={Play} title="Not part of the demo" text="Leave the demo to see your own clients and settings." />
      {:else if at.screen === "first-run"}
        <FirstRun />
      {:else if at.screen === "overview"}
        <Overview servers={servers.value ?? []} status={status.value} {covered} />
      {:else if at.screen === "clients"}
        <Clients servers={servers.value ?? []} />
      {:else if at.screen === "protections"}
        <Protections />
      {:else if at.screen === "approvals"}
        <Approvals />
      {:else if at.screen === "history"}
        {#key at}<History servers={servers.value ?? []} initial={at.filters} />{/key}
      {:else if at.screen === "session"}
        {#key at}<SessionScreen id={at.id} opened={at.call} servers={servers.value ?? []} />{/key}
      {:else if at.screen === "server" && at.server === BUILTIN}
        {#key at}<Builtin {covered} />{/key}
      {:else if server}
        {#key at}<ServerScreen {server} />{/key}
      {:else}
        <Servers {servers} {covered} />
      {/if}
    {/if}
    <Toast />
  </main>
</div>

{#if offerLock && link.up && status.value?.lock_chosen === false}<LockOffer onclose={() => (offerLock = false)} />{/if}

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

  main:focus-visible {
    outline-offset: -2px;
  }

  main :global(h1:focus-visible) {
    width: fit-content;
    max-width: 100%;
    border-radius: 2px;
    outline-offset: 2px;
  }
</style>
