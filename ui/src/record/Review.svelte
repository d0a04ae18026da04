<!-- New and changed definitions. Accepting names the fingerprints on screen, so nothing unseen is accepted. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { ToolChange } from "../api/generated";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Diff from "../components/Diff.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { count } from "../text/format";
  import { visible } from "../text/visible";
  import Section from "./Section.svelte";

  let { server, changes, ondone }: { server: string; changes: ToolChange[]; ondone: () => void } = $props();
  const accepting = new Action();

  async function accept(some: ToolChange[]) {
    await accepting.run(async () => {
      await call("record.accept", { server, fingerprints: some.map(({ fingerprint }) => fingerprint) });
      toast.show({ text: `Accepted ${count(some.length, "definition")}.` });
    });
    ondone();
  }
</script>

<Section
  title="{count(changes.length, 'changed tool')} to review"
  text="A definition is an instruction to the model. Accept it only if you expected the change."
>
  {#snippet action()}
    {#if changes.length > 1}
      <Button kind="primary" busy={accepting.busy} onclick={() => accept(changes)}>Accept all</Button>
    {/if}
  {/snippet}
  {#if accepting.failure}<Notice text={accepting.failure.message} />{/if}
  {#each changes as change (change.fingerprint)}
    <div class="change well" role="group" aria-label={visible(change.tool)}>
      <div class="top">
        <code class="one-line"><Text text={change.tool} /></code>
        <Badge tone="ask" label={change.new ? "New" : "Changed"} />
        <span class="spacer"></span>
        <Button kind={changes.length > 1 ? "plain" : "primary"} onclick={() => accept([change])}>Accept</Button>
      </div>
      <Diff text={change.diff} />
    </div>
  {/each}
</Section>

<style>
  .change {
    overflow: hidden;
  }

  .top {
    --control: 26px;
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 7px 8px 7px 12px;
    border-bottom: 1px solid var(--line);
  }

  code {
    font-weight: 700;
  }
</style>
