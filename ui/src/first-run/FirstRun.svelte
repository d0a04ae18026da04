<!-- From install to protected: what was found and one button, then what to do next. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import ScanSearch from "@lucide/svelte/icons/scan-search";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import { Action } from "../api/action.svelte";
  import type { FileChange, Preset } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import AddProject from "../clients/AddProject.svelte";
  import { changedEntries, hookedClients } from "../clients/changes";
  import Changes from "../clients/Changes.svelte";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Empty from "../components/Empty.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { count } from "../text/format";
  import LockChoice from "./LockChoice.svelte";
  import Presets from "./Presets.svelte";
  import Protected from "./Protected.svelte";
  import TryDemo from "./TryDemo.svelte";

  const protecting = new Action();
  const scanning = new Action();
  let chosen = $state<Preset>();
  let locked = $state(true);
  let withHooks = $state(true);
  let done = $state.raw<{ changes: FileChange[]; since: number }>();

  const plan = new Live(["clients"], async () => {
    const [changes, settings] = await Promise.all([
      call("clients.protect", { selection: {}, dry_run: true }),
      call("settings.list", {}),
    ]);
    return { changes, preset: settings.find(({ key }) => key === "preset")?.value as Preset };
  });
  const preset = $derived(chosen ?? plan.value?.preset ?? "balanced");

  async function protect() {
    const since = Date.now();
    await call("settings.set", { key: "preset", value: preset });
    await call("lock.set", { locked });
    const selection = withHooks ? {} : ({ only: "servers" } as const);
    done = { changes: await call("clients.protect", { selection, dry_run: false }), since };
  }

  async function addByHand() {
    await call("lock.set", { locked });
    go({ screen: "servers" });
  }

  async function scan() {
    const found = changedEntries(await call("clients.protect", { selection: {}, dry_run: true }));
    plan.reload();
    toast.show({ text: found ? `Found ${count(found, "server")} to protect` : "Found no server to protect" });
  }
</script>

{#snippet scanAgain(kind: "plain" | "quiet")}
  <Button {kind} icon={RotateCw} busy={scanning.busy} onclick={() => scanning.run(() => scan().catch(toast.fail))}>
    Scan again
  </Button>
{/snippet}

<div class="column">
  {#if done}
    <Protected {...done} />
  {:else}
    <Header
      title="Welcome to Toolbooth"
      subtitle="See every tool call that your AI agents make, and stop the ones that you would not."
    />
    <Loaded live={plan} what="your AI clients">
      {#snippet children({ changes })}
        {const entries = $derived(changedEntries(changes))}
        {const hooked = $derived(hookedClients(changes).length)}
        {#if changes.length}
          <div class="sheets">
            <section>
              <div class="heading">
                <h2 class="spacer">Found on this machine</h2>
                {@render scanAgain("quiet")}
              </div>
              <Changes changes={changes.filter(({ hooks }) => withHooks || !hooks)} />
              {#if hooked}
                <Checkbox label="Check their built-in shell and file tools too, with hooks" bind:checked={withHooks} />
              {/if}
            </section>
            <section>
              <h2>How careful to be <span class="faint">You can change any tool later.</span></h2>
              <Presets value={preset} onchange={(value) => (chosen = value)} />
            </section>
            <LockChoice bind:locked />
            {#if protecting.failure}<Notice text={protecting.failure.message} />{/if}
          </div>
          <footer class="sheets-end">
            <p class="faint small spacer">Each file is backed up, and Restore undoes it.</p>
            <Button kind="quiet" onclick={() => go({ screen: "servers" })}>Not now</Button>
            <TryDemo />
            <Button
              kind="primary"
              icon={ShieldCheck}
              disabled={!entries && !(withHooks && hooked)}
              busy={protecting.busy}
              onclick={() => protecting.run(protect)}
            >
              Protect {entries || !hooked ? count(entries, "server") : count(hooked, "client")}
            </Button>
          </footer>
        {:else}
          <div class="sheet none">
            <Empty
              icon={ScanSearch}
              title="No MCP servers found yet"
              text="Toolbooth looked in the settings of the AI clients that it knows. Point it at a project, add a server yourself, or watch it stop a runaway agent first."
            >
              {@render scanAgain("plain")}
              <AddProject />
              <Button icon={Plus} onclick={() => protecting.run(addByHand)}>Add by hand</Button>
              <TryDemo />
            </Empty>
          </div>
          <div class="lock">
            <LockChoice bind:locked />
            {#if protecting.failure}<Notice text={protecting.failure.message} />{/if}
          </div>
        {/if}
      {/snippet}
    </Loaded>
  {/if}
</div>

<style>
  /* In a large window, the button stays next to what it acts on. */
  .column {
    display: flex;
    flex-direction: column;
    width: min(100%, 820px);
    min-height: min(100%, 440px);
    margin: auto;
  }

  .none {
    display: flex;
    margin: 8px var(--gutter) 12px;
    padding-top: 32px;
  }

  .lock {
    margin: 0 var(--gutter) var(--gutter);
  }

  .heading {
    --control: 24px;
    display: flex;
    align-items: center;
  }

  section {
    display: grid;
    gap: 8px;
  }

  h2 {
    font-size: var(--text-body);
  }

  h2 span {
    margin-left: 6px;
    font-weight: 400;
    letter-spacing: 0;
  }
</style>
