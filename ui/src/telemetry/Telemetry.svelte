<!-- Sending the history to a collector: whether it is on, and how far behind. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Toggle from "../components/Toggle.svelte";
  import Row from "../settings/Row.svelte";
  import Collector from "./Collector.svelte";

  const status = new Live(["status", "history"], () => call("status", {}));
  const telemetry = $derived(status.value?.telemetry);
  const [stopping, including] = [new Action(), new Action()];
  let editing = $state<"otlp.endpoint" | "otlp.headers">();

  const set = (key: string, value: string | null) => call("settings.set", { key, value });
</script>

{#if telemetry}
  <Row
    title="Sent to a collector"
    text="The history goes to {telemetry.endpoint}. {telemetry.progress}"
    failure={stopping.failure?.message ?? telemetry.fault ?? undefined}
  >
    <Button onclick={() => (editing = "otlp.endpoint")}>Change…</Button>
    <Button busy={stopping.busy} onclick={() => stopping.run(() => set("otlp.endpoint", null))}>Stop sending</Button>
  </Row>
  <Row title="The collector's header" text={telemetry.headers.join(", ") || "None is sent."}>
    <Button onclick={() => (editing = "otlp.headers")}>Set header…</Button>
  </Row>
  <Row
    title="Send arguments too"
    text="With results and reasons, of every call that has yet to be sent. Secrets stay redacted."
    failure={including.failure?.message}
  >
    <Toggle
      label="Send arguments too"
      on={telemetry.with_arguments}
      onchange={(on) => including.run(() => set("otlp.arguments", on ? "on" : null))}
    />
  </Row>
{:else if status.value}
  <Row title="Send to a collector" text="Off. The history stays on this machine.">
    <Button onclick={() => (editing = "otlp.endpoint")}>Set up…</Button>
  </Row>
{/if}

{#if editing}<Collector key={editing} onclose={() => (editing = undefined)} />{/if}
