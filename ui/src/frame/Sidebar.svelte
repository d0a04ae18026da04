<script lang="ts">
  import AppWindow from "@lucide/svelte/icons/app-window";
  import Bot from "@lucide/svelte/icons/bot";
  import ChartColumn from "@lucide/svelte/icons/chart-no-axes-column";
  import Settings from "@lucide/svelte/icons/settings-2";
  import Flag from "@lucide/svelte/icons/flag";
  import Globe from "@lucide/svelte/icons/globe";
  import Hand from "@lucide/svelte/icons/hand";
  import History from "@lucide/svelte/icons/history";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import Layers from "@lucide/svelte/icons/layers";
  import Shield from "@lucide/svelte/icons/shield";
  import SquareTerminal from "@lucide/svelte/icons/square-terminal";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import logo from "../../../src-tauri/icons/icon.svg";
  import type { Server, Status } from "../api/generated";
  import type { Coverage } from "../builtin/coverage";
  import Badge from "../components/Badge.svelte";
  import Text from "../components/Text.svelte";
  import { BUILTIN } from "../text/format";
  import GatewayCard from "./GatewayCard.svelte";
  import { go, route } from "./route.svelte";

  const SCREENS = [
    { screen: "overview", label: "Overview", icon: ChartColumn },
    { screen: "servers", label: "Servers", icon: Layers },
    { screen: "protections", label: "Protections", icon: Shield },
    { screen: "approvals", label: "Approvals", icon: Hand },
    { screen: "history", label: "History", icon: History },
    { screen: "clients", label: "Clients", icon: AppWindow },
    { screen: "settings", label: "Settings", icon: Settings },
  ] as const;

  type Props = { status?: Status; servers: Server[]; covered?: Coverage; isNew: boolean };

  let { status, servers, covered, isNew }: Props = $props();
  const at = $derived(route());
  const entry = $derived(at.screen === "session" ? "history" : at.screen);
  const waiting = $derived(status ? status.waiting + status.held_changes + status.lock_requests : 0);
</script>

<aside>
  <p class="brand"><img src={logo} alt="" width="26" height="26" />Toolbooth</p>
  <nav aria-label="Screens">
    {#if isNew || at.screen === "first-run"}
      <button aria-current={at.screen === "first-run" && "page"} onclick={() => go({ screen: "first-run" })}>
        <Flag size={15} /><span class="spacer">Get started</span>
      </button>
    {/if}
    {#each SCREENS as { screen, label, icon: Glyph } (screen)}
      <button aria-current={entry === screen && "page"} onclick={() => go({ screen })}>
        <Glyph size={15} /><span class="spacer">{label}</span>
        {#if screen === "approvals" && waiting}<Badge tone="ask" label={String(waiting)} />{/if}
      </button>
    {/each}
  </nav>
  <nav class="servers" aria-label="Servers">
    <p class="faint small">Your agents' tools</p>
    <button
      aria-current={at.screen === "server" && at.server === BUILTIN && "page"}
      onclick={() => go({ screen: "server", server: BUILTIN })}
    >
      <Bot size={15} /><span class="spacer one-line">Built-in tools</span>
      {#if covered?.lapsed.length}
        <TriangleAlert size={14} color="var(--ask)" role="img" aria-label="Some hooks do not run" />
      {:else if covered?.active.length === 0}
        <span class="small figures">Off</span>
      {/if}
    </button>
    {#each servers as server (server.id)}
      {const Glyph = $derived(server.launch.kind === "remote" ? Globe : SquareTerminal)}
      <button
        aria-current={at.screen === "server" && at.server === server.name && "page"}
        title={server.name}
        onclick={() => go({ screen: "server", server: server.name })}
      >
        <Glyph size={15} /><span class="spacer one-line"><Text text={server.name} /></span>
        {#if server.needs_login && !server.policy_broken}
          <KeyRound size={14} color="var(--ask)" role="img" aria-label="Needs you to sign in" />
        {:else if server.fault || server.policy_broken}
          <TriangleAlert size={14} color="var(--deny)" role="img" aria-label="Needs attention" />
        {:else if server.unreviewed}
          <TriangleAlert size={14} color="var(--ask)" role="img" aria-label="Changed tools to review" />
        {:else if server.disabled}
          <span class="small figures">Off</span>
        {:else if server.tools}
          <span class="faint small figures" title="Tools">{server.tools}</span>
        {/if}
      </button>
    {/each}
  </nav>
  <GatewayCard {status} {servers} />
</aside>

<style>
  aside {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(196px, 18vw, 236px);
    padding: 8px;
  }

  .brand {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 14px 5px 18px;
    font-size: var(--text-heading);
    font-weight: 600;
    letter-spacing: -0.015em;
  }

  .servers {
    flex: 1;
    margin: 18px 0 8px;
    overflow-y: auto;
  }

  .servers p {
    padding: 0 10px 5px;
    font-weight: 500;
  }

  button {
    display: flex;
    align-items: center;
    gap: 9px;
    width: 100%;
    height: 30px;
    margin-bottom: 1px;
    padding: 0 8px 0 10px;
    border-radius: var(--radius);
    color: var(--ink-soft);
    font-weight: 500;
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  button[aria-current="page"] {
    background: var(--selected);
    color: var(--ink);
  }

  .figures {
    flex: none;
    color: var(--ink-soft);
    font-weight: 400;
  }
</style>
