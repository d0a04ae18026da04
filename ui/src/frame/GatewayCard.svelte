<!-- The gateway's state, with what the tray offers, for desktops that have none. -->
<script lang="ts">
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import Power from "@lucide/svelte/icons/power";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import Unplug from "@lucide/svelte/icons/unplug";
  import type { Status } from "../api/generated";
  import { call, quit } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { toast } from "../components/toast.svelte";
  import { count } from "../text/format";

  let { status }: { status?: Status } = $props();
  let quitting = $state(false);

  const look = $derived.by(() => {
    if (!status) return { tone: "hide", icon: Unplug, title: "Not connected", text: "No gateway" };
    if (status.paused) return { tone: "deny", icon: Pause, title: "Paused", text: "Refusing every call" };
    const text = status.connections ? count(status.connections, "connection") : "No connections";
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
    <Button icon={Power} label="Quit Toolbooth" onclick={() => (status ? (quitting = true) : quit())} />
  </div>
</div>

{#if quitting}
  <Dialog
    title="Quit Toolbooth?"
    text="Enforcement goes on: the gateway keeps applying your policies. A call that needs your answer is refused unless you answer it in time, here or with “toolbooth approvals”."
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
