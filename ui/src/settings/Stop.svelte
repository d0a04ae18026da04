<script lang="ts">
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { toast } from "../components/toast.svelte";
  import Row from "./Row.svelte";

  let stopping = $state(false);
</script>

<Row title="Stop the gateway" text="Every protected client's calls are refused until it starts again.">
  <Button onclick={() => (stopping = true)}>Stop…</Button>
</Row>

{#if stopping}
  <Dialog
    title="Stop the gateway?"
    text="Calls that run now are cut off, and new ones are refused until you start it again."
    onclose={() => (stopping = false)}
  >
    {#snippet action()}<Button kind="danger" onclick={() => call("stop", {}).catch(toast.fail)}>Stop</Button>{/snippet}
  </Dialog>
{/if}
