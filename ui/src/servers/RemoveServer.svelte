<!-- Removing a server, after a look at the entries that go with it. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import { changedEntries, restarts } from "../clients/changes";
  import Changes from "../clients/Changes.svelte";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { drafts } from "../policy/draft.svelte";

  let { server: given, onclose }: { server: string; onclose: () => void } = $props();
  const server = untrack(() => given);
  let withEntries = $state(true);
  const preview = (keep_entries: boolean) => call("servers.preview", { remove: { server, keep_entries } });
  const plans = new Live([], async () => ({ removed: await preview(false), kept: await preview(true) }));
  const files = $derived((withEntries ? plans.value?.removed : plans.value?.kept) ?? []);
  const removing = new Action();

  async function remove() {
    const changes = await call("servers.remove", { server, keep_entries: !withEntries });
    drafts.delete(server);
    toast.show({ text: [`Removed ${server}.`, ...restarts(changes)].join(" ") });
    go({ screen: "servers" });
  }
</script>

<Dialog
  title="Remove {server}?"
  text="Its connections end, and its grants and stored secrets are forgotten. Its calls stay in the history. If it is ever added again, what you denied stays denied."
  width={files.length ? 720 : 440}
  failure={removing.failure ?? plans.failure}
  {onclose}
>
  {#if changedEntries(plans.value?.removed ?? [])}
    <Checkbox label="Take its entries out of these files, which are backed up first" bind:checked={withEntries} />
  {/if}
  {#if files.length}<Changes changes={files} open />{/if}
  {#snippet action()}
    <Button kind="danger" disabled={!plans.value} busy={removing.busy} onclick={() => removing.run(remove)}>
      Remove
    </Button>
  {/snippet}
</Dialog>
