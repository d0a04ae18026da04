<!-- From install to protected: what was found and one button, then what to do next. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import ScanSearch from "@lucide/svelte/icons/scan-search";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import { Action } from "../api/action.svelte";
  import type { FileChange, Preset, Status } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import AddProject from "../clients/AddProject.svelte";
  import { changedEntries } from "../clients/changes";
  import Changes from "../clients/Changes.svelte";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import { go } from "../frame/route.svelte";
  import { count } from "../text/format";
  import Presets from "./Presets.svelte";
  import Protected from "./Protected.svelte";
  import TryDemo from "./TryDemo.svelte";

  let { status }: { status: Status } = $props();
  const protecting = new Action();
  let chosen = $state<Preset>();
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
    done = { changes: await call("clients.protect", { selection: {}, dry_run: false }), since };
  }
</script>

<div class="column">
  {#if done}
    <Protected {...done} {status} />
  {:else}
    <Header
      title="Welcome to Toolbooth"
      subtitle="See every tool call that your AI agents make, and stop the ones that you would not."
    />
    <Loaded live={plan} what="your AI clients">
      {#snippet children({ changes })}
        {const entries = $derived(changedEntries(changes))}
        {#if changes.length}
          <div class="sheets">
            <section>
              <h2>Found on this machine</h2>
              <Changes {changes} />
            </section>
            <section>
              <h2>How careful to be <span class="faint">You can change any tool later.</span></h2>
              <Presets value={preset} onchange={(value) => (chosen = value)} />
            </section>
            {#if protecting.failure}<Notice text={protecting.failure.message} />{/if}
          </div>
          <footer class="sheets-end">
            <p class="faint small spacer">Each file is backed up, and Restore undoes it.</p>
            <Button kind="quiet" onclick={() => go({ screen: "servers" })}>Not now</Button>
            <TryDemo />
            <Button
              kind="primary"
              icon={ShieldCheck}
              disabled={!entries}
              busy={protecting.busy}
              onclick={() => protecting.run(protect)}
            >
              Protect {count(entries, "server")}
            </Button>
          </footer>
        {:else}
          <div class="sheet none">
            <Empty
              icon={ScanSearch}
              title="No MCP servers found yet"
              text="Toolbooth looked in the settings of the AI clients that it knows. Point it at a project, add a server yourself, or watch it stop a runaway agent first."
            >
              <AddProject />
              <Button icon={Plus} onclick={() => go({ screen: "servers" })}>Add by hand</Button>
              <TryDemo />
            </Empty>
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
    margin: 8px var(--gutter) var(--gutter);
    padding-top: 32px;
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
