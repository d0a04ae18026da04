<!-- One revision: what it changed, and what bringing it back would change. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Revision } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Select from "../components/Select.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { date } from "../text/format";
  import { changesOf } from "./changes.svelte";
  import Changes from "./Changes.svelte";

  const VIEWS = { made: "What it changed", restore: "What restoring it would change", other: "Against another" };

  type Props = { policy: string; revision: Revision; active: number; all: Revision[]; onclose: () => void };

  let { policy, revision: about, active, all, onclose }: Props = $props();
  let view = $state<keyof typeof VIEWS>("made");
  let other = $state("0");
  const others = $derived([
    { value: "0", label: "An empty file" },
    ...all
      .filter(({ revision }) => revision !== about.revision)
      .map(({ revision }) => ({ value: String(revision), label: `Revision ${revision}` })),
  ]);
  const from = $derived({ made: undefined, restore: active, other: Number(other) }[view]);
  const restoring = new Action();

  async function restore() {
    const wanted = { policy, revision: about.revision, base: active };
    await changesOf(policy).make(`Revision ${about.revision} is back in force.`, () =>
      call("policies.restore", wanted),
    );
    onclose();
  }
</script>

<Dialog
  title="Revision {about.revision}"
  text="{date(about.time)}{about.revision === active ? '. It is in force.' : ''}"
  width={820}
  cancel="Close"
  failure={restoring.failure}
  {onclose}
>
  <Tabs label="Compare" tabs={VIEWS} bind:value={view}>
    {#if view === "other"}
      <div class="from">
        From <Select label="From" value={other} options={others} onchange={(one) => (other = one)} /> to this one
      </div>
    {/if}
    <Changes {policy} {from} to={about.revision} />
  </Tabs>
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

<style>
  .from {
    display: flex;
    align-items: center;
    gap: 8px;
    margin-top: 12px;
  }
</style>
