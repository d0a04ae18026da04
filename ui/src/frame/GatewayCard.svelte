<!-- The gateway's state, with what the tray offers, for desktops that have none. -->
<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import ListFilter from "@lucide/svelte/icons/list-filter";
  import Moon from "@lucide/svelte/icons/moon";
  import Sun from "@lucide/svelte/icons/sun";
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import Power from "@lucide/svelte/icons/power";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import Unplug from "@lucide/svelte/icons/unplug";
  import type { Server, Status } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call, quit } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { toast } from "../components/toast.svelte";
  import { count } from "../text/format";
  import Pauses from "./Pauses.svelte";

  let { status, servers }: { status?: Status; servers: Server[] } = $props();
  let pausing = $state(false);
  let quitting = $state(false);

  const look = $derived.by(() => {
    if (!status) return { tone: "hide", icon: Unplug, title: "Not connected", text: "No gateway" };
    if (link.demo && !status.paused && !status.away)
      return { tone: "hide", icon: Play, title: "Demo", text: "A scratch gateway" };
    if (status.paused) return { tone: "deny", icon: Pause, title: "Paused", text: "Refusing every call" };
    if (status.away) return { tone: "ask", icon: Moon, title: "Away", text: "Refusing questions" };
    if (status.pauses.length) return { tone: "deny", icon: Pause, title: "Partly paused", text: "Checking the rest" };
    if (status.observing.length) {
      const text = status.observing.length === 1 ? "1 only observes" : `${status.observing.length} only observe`;
      return { tone: "ask", icon: Eye, title: "Checking calls", text };
    }
    const idle = status.servers ? "No connections" : "No servers yet";
    const text = status.connections ? count(status.connections, "connection") : idle;
    return { tone: "allow", icon: ShieldCheck, title: "Checking calls", text };
  });
</script>

<div class="card">
  <div class="state" role="status">
    <span class="glyph" data-tone={look.tone}><look.icon size={16} /></span>
    <div>
      <strong>{look.title}</strong>
      <p class="faint small">{look.text}</p>
    </div>
  </div>
  <div class="buttons">
    <Button
      icon={status?.paused ? Play : Pause}
      disabled={!status}
      onclick={() => call("pause", { paused: !status?.paused }).catch(toast.fail)}
    >
      {status?.paused ? "Resume" : "Pause all"}
    </Button>
    <Button icon={ListFilter} label="Pause some calls" disabled={!status} onclick={() => (pausing = true)} />
    <Button
      icon={status?.away ? Sun : Moon}
      disabled={!status}
      title="While you are away, a call that would ask is refused at once"
      onclick={() => call("away.set", { away: !status?.away }).catch(toast.fail)}
    >
      {status?.away ? "I am back" : "Away"}
    </Button>
    <Button icon={Power} label="Quit Toolbooth" onclick={() => (status ? (quitting = true) : quit())} />
  </div>
</div>

{#if pausing && status}<Pauses pauses={status.pauses} {servers} onclose={() => (pausing = false)} />{/if}

{#if quitting}
  <Dialog
    title="Quit Toolbooth?"
    text="Enforcement goes on: the gateway keeps applying your policies. It opens the app again when a call needs your answer."
    onclose={() => (quitting = false)}
  >
    {#snippet action()}<Button kind="primary" onclick={quit}>Quit</Button>{/snippet}
  </Dialog>
{/if}

<style>
  .card {
    --control: 28px;
    display: grid;
    gap: 10px;
    padding: 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--surface);
    box-shadow: var(--shadow-small);
  }

  .state {
    display: flex;
    align-items: center;
    gap: 9px;
    line-height: 1.3;
  }

  .glyph {
    display: grid;
    flex: none;
    width: 30px;
    height: 30px;
    border-radius: 8px;
    background: var(--wash);
    color: var(--tone);
    place-items: center;
  }

  .buttons {
    display: grid;
    grid-template-columns: 1fr auto;
    gap: 6px;
  }
</style>
