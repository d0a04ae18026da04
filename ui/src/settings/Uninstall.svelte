<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { uninstall } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Notice from "../components/Notice.svelte";
  import Toggle from "../components/Toggle.svelte";
  import Row from "./Row.svelte";

  let { onclose }: { onclose: () => void } = $props();
  let deleteData = $state(false);
  const running = new Action();
</script>

<Dialog
  title="Uninstall Toolbooth?"
  text="Your clients reach their servers directly again, with nothing checking their calls, and the files saved for undo are deleted. The gateway stops and the app quits; you can then remove the program."
  {onclose}
>
  <div class="sheet">
    <Row title="Delete my data too" text="Policies, history, backups and stored secrets. This cannot be undone.">
      <Toggle label="Delete my data too" on={deleteData} onchange={(on) => (deleteData = on)} />
    </Row>
  </div>
  {#if running.failure}<Notice text={running.failure.message} />{/if}
  {#snippet action()}
    <Button kind="danger" busy={running.busy} onclick={() => running.run(() => uninstall(deleteData))}>
      Uninstall
    </Button>
  {/snippet}
</Dialog>
