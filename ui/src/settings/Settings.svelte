<script lang="ts">
  import type { Setting, Status } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Select from "../components/Select.svelte";
  import { toast } from "../components/toast.svelte";
  import TryDemo from "../first-run/TryDemo.svelte";
  import GatewayDown from "../frame/GatewayDown.svelte";
  import { theme, type Choice } from "../frame/theme.svelte";
  import Telemetry from "../telemetry/Telemetry.svelte";
  import Checkup from "./Checkup.svelte";
  import Lock from "./Lock.svelte";
  import Login from "./Login.svelte";
  import NumberSetting from "./NumberSetting.svelte";
  import { PRESETS } from "./presets";
  import Row from "./Row.svelte";
  import Stop from "./Stop.svelte";
  import Team from "./Team.svelte";
  import Uninstall from "./Uninstall.svelte";

  const THEMES: { value: Choice; label: string }[] = [
    { value: "system", label: "As the system" },
    { value: "light", label: "Light" },
    { value: "dark", label: "Dark" },
  ];

  /** A setting that is missing here is shown under Gateway, by its key. */
  const NUMBERS: Record<string, { group: string; title: string; unit: string; text?: string }> = {
    "approval.hold": {
      group: "protection",
      title: "Approval time",
      unit: "seconds",
      text: "How long a call waits for you. On Auto, as long as each client's own timeout allows.",
    },
    "history.days": { group: "history", title: "Keep calls for", unit: "days", text: "Older calls are removed." },
    "history.megabytes": {
      group: "history",
      title: "Most disk space",
      unit: "MiB",
      text: "Beyond it, the oldest go first.",
    },
    "history.payload": {
      group: "history",
      title: "Kept of each call",
      unit: "bytes",
      text: "Of its arguments, and of its result.",
    },
    "undo.days": { group: "undo", title: "Undo calls for", unit: "days", text: "Older saved files are removed." },
    "undo.megabytes": {
      group: "undo",
      title: "Space for saved files",
      unit: "MiB",
      text: "Beyond it, the oldest go first. 0 turns undo off, and deletes them all.",
    },
    "undo.file_megabytes": {
      group: "undo",
      title: "Largest saved file",
      unit: "MiB",
      text: "A change to a larger one cannot be undone.",
    },
    "undo.free_megabytes": {
      group: "undo",
      title: "Leave free on the disk",
      unit: "MiB",
      text: "With less than this free, nothing is saved.",
    },
    "undo.wait": {
      group: "undo",
      title: "Time to save",
      unit: "seconds",
      text: "After this, a call runs without its files saved, and cannot be undone.",
    },
    "server.start": {
      group: "gateway",
      title: "Start time",
      unit: "seconds",
      text: "How long a new server has to list its tools.",
    },
    "proxy.idle": {
      group: "gateway",
      title: "Idle time",
      unit: "seconds",
      text: "How long an unused session on the proxy URL keeps its server running.",
    },
  };

  /** `status` is absent while the gateway is down, when the app's own settings still work. */
  let { status }: { status?: Status } = $props();
  let uninstalling = $state(false);
  const settings = new Live(["status"], () => call("settings.list", {}));
  const place = ({ key }: Setting) => Object.keys(NUMBERS).indexOf(key);
  const numeric = $derived(
    (settings.value ?? [])
      .filter(({ value }) => typeof value === "number")
      .sort((one, other) => place(one) - place(other)),
  );
  const preset = $derived(String(settings.value?.find(({ key }) => key === "preset")?.value));
</script>

{#snippet numbers(wanted: string)}
  {#each numeric as setting (setting.key)}
    {const { group, ...words } = $derived(NUMBERS[setting.key] ?? { group: "gateway", title: setting.key, unit: "" })}
    {#if group === wanted}<NumberSetting {setting} {...words} />{/if}
  {/each}
{/snippet}

<Header
  title="Settings"
  subtitle={status
    ? `Toolbooth ${status.version} · ${link.shorten(status.home)}`
    : "The other settings need a running gateway."}
/>

<div class="sheets">
  <section>
    {#if !link.up}
      <GatewayDown brief />
    {:else}
      <h2>Protection</h2>
      <Loaded live={settings} what="the settings">
        <div class="sheet">
          <Row title="Preset for new servers" text={PRESETS.find(({ value }) => value === preset)?.text}>
            <Select
              label="Preset"
              value={preset}
              options={PRESETS}
              onchange={(value) => call("settings.set", { key: "preset", value }).catch(toast.fail)}
            />
          </Row>
          {@render numbers("protection")}
          {#if status}<Lock locked={status.locked} />{/if}
        </div>
      </Loaded>
      <p class="faint small">
        Toolbooth checks the calls to your servers, and the built-in tools of clients whose hooks are active. A server's
        own code runs with all your rights unless you confine it under its Sandbox tab. So does any program that an
        agent's shell starts.
      </p>
    {/if}
  </section>
  <section>
    <h2>App</h2>
    <div class="sheet">
      <Login />
      <Row title="Theme"><Select label="Theme" value={theme.choice} options={THEMES} onchange={theme.choose} /></Row>
      <Row title="Demo" text="A scripted agent runs away in a scratch folder. Nothing of it stays."><TryDemo /></Row>
    </div>
  </section>
  {#if status && settings.value}
    <section>
      <h2>History</h2>
      <div class="sheet">{@render numbers("history")}<Telemetry /></div>
    </section>
    <section>
      <h2>Undo</h2>
      <div class="sheet">{@render numbers("undo")}</div>
    </section>
    <section>
      <h2>Gateway</h2>
      <div class="sheet">
        {@render numbers("gateway")}
        <Row title="Where secrets are kept" text={status.secrets.replace(/^./, (first) => first.toUpperCase())} />
        <Row
          title="Proxy URL"
          text={status.port ? `On port ${status.port}, for this machine only.` : "Its port could not be opened."}
        />
        <Checkup />
      </div>
    </section>
    <section>
      <h2>Team</h2>
      <Team />
    </section>
  {/if}
  <section>
    <h2>{link.up ? "Stop and uninstall" : "Remove Toolbooth"}</h2>
    <div class="sheet">
      {#if link.up}<Stop />{/if}
      <Row title="Uninstall" text="Puts every client's settings back, and takes Toolbooth out of the login.">
        <Button onclick={() => (uninstalling = true)}>Uninstall…</Button>
      </Row>
    </div>
  </section>
</div>

{#if uninstalling}<Uninstall onclose={() => (uninstalling = false)} />{/if}

<style>
  section {
    display: grid;
    gap: 8px;
    max-width: 760px;
  }

  h2 {
    font-size: var(--text-body);
  }
</style>
