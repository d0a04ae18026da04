<!-- Asks before something that cannot be undone, and stays open if it fails. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";

  type Props = { title: string; text: string; verb: string; work: () => Promise<unknown>; onclose: () => void };

  let { title, text, verb, work, onclose }: Props = $props();
  const doing = new Action();
</script>

<Dialog {title} {text} failure={doing.failure} {onclose}>
  {#snippet action()}
    <Button kind="danger" busy={doing.busy} onclick={() => doing.run(() => work().then(onclose))}>{verb}</Button>
  {/snippet}
</Dialog>
