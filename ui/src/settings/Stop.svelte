<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Row from "./Row.svelte";

  let stopping = $state(false);
  const doing = new Action();

  async function choose(work: () => Promise<unknown>) {
    if (await doing.run(work)) stopping = false;
  }
</script>

<Row title="Stop the gateway" text="It starts again as soon as a client connects anew. To keep calls refused, pause.">
  <Button onclick={() => (stopping = true)}>Stop…</Button>
</Row>

{#if stopping}
  <Dialog
    title="Stop the gateway?"
    text="Calls are refused only until it starts again, and a client that connects anew starts it by itself. To refuse every call until you say so, pause instead."
    failure={doing.failure}
    onclose={() => (stopping = false)}
  >
    {#snippet action()}
      <Button busy={doing.busy} onclick={() => choose(() => call("pause", { paused: true }))}>Pause instead</Button>
      <Button kind="danger" busy={doing.busy} onclick={() => choose(() => call("stop", {}))}>Stop</Button>
    {/snippet}
  </Dialog>
{/if}
