<script lang="ts">
  import Bot from "@lucide/svelte/icons/bot";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Globe from "@lucide/svelte/icons/globe";
  import Layers from "@lucide/svelte/icons/layers";
  import Plus from "@lucide/svelte/icons/plus";
  import SquareTerminal from "@lucide/svelte/icons/square-terminal";
  import type { Server } from "../api/generated";
  import type { Live } from "../api/live.svelte";
  import type { Coverage } from "../builtin/coverage";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Grade from "../components/Grade.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { go } from "../frame/route.svelte";
  import { BUILTIN, clientName, count } from "../text/format";
  import { visible } from "../text/visible";
  import AddServer from "./AddServer.svelte";
  import Health from "./Health.svelte";
  import Confined from "../sandbox/Confined.svelte";
  import Observing from "./Observing.svelte";
  import PresetOffer from "./PresetOffer.svelte";
  import { shortLine } from "./short";

  let { servers, covered }: { servers: Live<Server[]>; covered?: Coverage } = $props();
  let adding = $state(false);
</script>

{#snippet add()}
  <Button kind="primary" icon={Plus} onclick={() => (adding = true)}>Add server</Button>
{/snippet}

<Header title="Servers" subtitle="What your agents can reach through Toolbooth.">
  {#if servers.value?.length}{@render add()}{/if}
</Header>

<PresetOffer />

<Loaded live={servers} what="the servers">
  {#snippet children(list)}
    <ul>
      <li>
        <button onclick={() => go({ screen: "server", server: BUILTIN })}>
          <span class="glyph well"><Bot size={17} strokeWidth={1.8} /></span>
          <span class="lines">
            <strong class="one-line">Built-in tools</strong>
            <span class="faint small one-line">Your agents' own shell, file and web tools</span>
          </span>
          <span class="faint small one-line">{covered && (covered.active.join(", ") || "No client yet")}</span>
          <span class="lines states">
            {#if covered?.lapsed.length}<Badge tone="ask" label="Hooks need you" />
            {:else if covered?.active.length}<Badge tone="allow" label="Checked" />
            {:else if covered}<Badge label="Not checked" />{/if}
          </span>
          <span></span>
          <ChevronRight size={15} class="faint" />
        </button>
      </li>
      {#each list as server (server.id)}
        {const Glyph = $derived(server.launch.kind === "remote" ? Globe : SquareTerminal)}
        <li>
          <button onclick={() => go({ screen: "server", server: server.name })}>
            <span class="glyph well"><Glyph size={17} strokeWidth={1.8} /></span>
            <span class="lines">
              <strong class="one-line" title={visible(server.name)}><Text text={server.name} /></strong>
              <code class="faint one-line"><Text text={shortLine(server.launch)} /></code>
            </span>
            <span class="lines">
              <span>{server.tools ? count(server.tools, "tool") : "No tools yet"}</span>
              <span class="faint small one-line">
                <Text text={server.clients.map(clientName).join(", ") || "No client yet"} />
              </span>
            </span>
            <span class="lines states">
              <Health {server} /><Observing {server} /><Confined state={server.sandbox} />
            </span>
            <span>
              {#if server.grade}<Grade letter={server.grade} />{/if}
            </span>
            <ChevronRight size={15} class="faint" />
          </button>
        </li>
      {/each}
    </ul>
    {#if !list.length}
      <Empty
        icon={Layers}
        title="Put your first server behind the booth"
        text="Add an MCP server, choose what each of its tools may do, then point your AI client at Toolbooth."
      >
        {@render add()}
      </Empty>
    {/if}
  {/snippet}
</Loaded>

{#if adding}<AddServer onclose={() => (adding = false)} />{/if}

<style>
  ul {
    margin-top: 4px;
    overflow-y: auto;
    border-top: 1px solid var(--line);
  }

  button {
    display: grid;
    grid-template-columns: 36px 1fr 18% 132px 24px 15px;
    align-items: center;
    gap: 14px;
    width: 100%;
    padding: 13px var(--gutter);
    border-bottom: 1px solid var(--line);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  .glyph {
    display: grid;
    height: 36px;
    color: var(--ink-soft);
    place-items: center;
  }

  .lines {
    display: grid;
    gap: 1px;
  }

  .states {
    justify-items: start;
    gap: 3px;
  }
</style>
