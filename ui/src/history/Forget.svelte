<!-- Asks before a call's text is removed for good. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Call } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { toast } from "../components/toast.svelte";

  let { id, onforgotten, onclose }: { id: number; onforgotten: (call: Call) => void; onclose: () => void } = $props();
  const forgetting = new Action();

  async function forget() {
    const { copies } = await call("history.forget", { id });
    onforgotten((await call("history.get", { id })).call);
    const copy = copies.length ? ", and deleted a copy of the history from before an upgrade, which held it too" : "";
    toast.show({ text: `Forgot call ${id}${copy}` });
    onclose();
  }
</script>

<Dialog
  title="Forget this call?"
  text="Its arguments, result and reason are erased, and this cannot be undone. The history still shows that the call was made, and that it was forgotten. Files that you exported keep what they hold."
  failure={forgetting.failure}
  {onclose}
>
  {#snippet action()}
    <Button kind="danger" busy={forgetting.busy} onclick={() => forgetting.run(forget)}>Forget</Button>
  {/snippet}
</Dialog>
