<!-- For a user who had servers before the app first opened, and so never saw the first run's offer of the lock. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import LockChoice from "./LockChoice.svelte";

  let { onclose }: { onclose: () => void } = $props();
  let locked = $state(true);
  const saving = new Action();
</script>

<Dialog
  title="Keep agents from answering for you"
  text="You can change this later in Settings."
  cancel="Ask me later"
  failure={saving.failure}
  {onclose}
>
  <LockChoice bind:locked />
  {#snippet action()}
    <Button kind="primary" busy={saving.busy} onclick={() => saving.run(() => call("lock.set", { locked }))}>
      Save
    </Button>
  {/snippet}
</Dialog>
