<!-- New, changed and withheld definitions, and withheld instructions. Accepting names the fingerprints on screen, so nothing unseen is accepted. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import { Action } from "../api/action.svelte";
  import type { Finding, ToolChange } from "../api/generated";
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

  type Props = { server: string; changes: ToolChange[]; findings: Finding[]; ondone: () => void };

  let { server, changes, findings, ondone }: Props = $props();
  const name = (change: ToolChange) => (change.instructions ? "Instructions to the model" : change.tool);
  function about({ tool, warnings }: ToolChange): string[] {
    const found = findings.filter((finding) => finding.tool === tool && finding.severity !== "Low");
    return [...new Set([...warnings, ...found.map(({ message }) => message)])];
  }
  /** A definition with a warning must be accepted by itself. */
  const suspect = $derived(changes.some((change) => about(change).length));
  const accepting = new Action();

  async function accept(some: ToolChange[]) {
    await accepting.run(async () => {
      await call("record.accept", { server, fingerprints: some.map(({ fingerprint }) => fingerprint) });
      const text = some.some(({ instructions }) => instructions)
        ? "Accepted the instructions. A client gets them when it next connects."
        : `Accepted ${count(some.length, "definition")}.`;
      toast.show({ text });
    });
    ondone();
  }
</script>

<Section
  title="{count(changes.length, 'definition')} to review"
  text="A definition is an instruction to the model. Accept it only if you expected it and trust what it says."
>
  {#snippet action()}
    {#if changes.length > 1 && !suspect}
      <Button kind="primary" busy={accepting.busy} onclick={() => accept(changes)}>Accept all</Button>
    {/if}
  {/snippet}
  {#if accepting.failure}<Notice text={accepting.failure.message} />{/if}
  {#each changes as change (change.fingerprint)}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (after one is accepted, the focus must not land on the next Accept) -->
    <div class="change well" role="group" aria-label={visible(name(change))} tabindex="0">
      <div class="top">
        {#if change.instructions}
          <strong class="one-line">{name(change)}</strong>
        {:else}
          <code class="one-line"><Text text={change.tool} /></code>
          <Badge tone="ask" label={change.new ? "New" : "Changed"} />
        {/if}
        <span class="spacer"></span>
        <Button kind={changes.length > 1 || suspect ? "plain" : "primary"} onclick={() => accept([change])}>
          Accept
        </Button>
      </div>
      {#each about(change) as message (message)}
        <p class="finding"><TriangleAlert size={13} /><span><Text text={message} /></span></p>
      {/each}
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

  .finding {
    display: flex;
    align-items: center;
    gap: 7px;
    padding: 5px 12px;
    border-bottom: 1px solid var(--line);
    color: var(--deny);
    font-weight: 500;
  }

  .finding > span {
    flex: 1;
  }

  code {
    font-weight: 700;
  }
</style>
