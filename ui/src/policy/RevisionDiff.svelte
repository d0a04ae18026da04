<!-- One revision: what it changed, and what bringing it back would change. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Revision } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Notice from "../components/Notice.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { date } from "../text/format";
  import Changes from "./Changes.svelte";

  const VIEWS = { made: "What it changed", restore: "What restoring it would change" };

  type Props = { policy: string; revision: Revision; active: number; onclose: () => void };

  let { policy, revision: about, active, onclose }: Props = $props();
  let view = $state<keyof typeof VIEWS>("made");
  const restoring = new Action();

  async function restore() {
    const back = { policy, revision: active };
    const { revision: base } = await call("policies.restore", { policy, revision: about.revision, base: active });
    toast.show({
      text: `Revision ${about.revision} is back in force.`,
      undo: () => call("policies.restore", { ...back, base }).then(() => toast.show({ text: "Undone." }), toast.fail),
    });
    onclose();
  }
</script>

<Dialog title="Revision {about.revision}" text={date(about.time)} width={820} cancel="Close" {onclose}>
  <Tabs label="Compare" tabs={VIEWS} bind:value={view}>
    <Changes {policy} from={view === "restore" ? active : undefined} to={about.revision} />
  </Tabs>
  {#if restoring.failure}<Notice text={restoring.failure.message} />{/if}
  {#snippet action()}
    <Button
      kind="primary"
      busy={restoring.busy}
      disabled={about.revision === active}
      onclick={() => restoring.run(restore)}
    >
      Restore
    </Button>
  {/snippet}
</Dialog>
