<!-- For two servers that are the same thing, and should share one policy. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import { toast } from "../components/toast.svelte";
  import Row from "../settings/Row.svelte";
  import { restarts } from "./changes";

  let { servers, onclose }: { servers: string[]; onclose: () => void } = $props();
  let from = $state("");
  let into = $state("");
  const merging = new Action();
  const lifts = $derived(from && into ? call("clients.merge_lifts", { from, into }) : Promise.resolve([]));
  const options = (except: string) => [
    { value: "", label: "Choose…" },
    ...servers.filter((name) => name !== except).map((name) => ({ value: name, label: name })),
  ];

  async function merge() {
    const changes = await call("clients.merge", { from, into });
    toast.show({ text: [`Merged ${from} into ${into}.`, ...restarts(changes)].join(" ") });
    onclose();
  }
</script>

<Dialog
  title="Merge two servers"
  text="When two entries are the same server, let them share one policy."
  width={500}
  {onclose}
>
  <div class="sheet">
    <Row title="Remove" text="It goes, with its policy.">
      <Select label="Remove" value={from} options={options(into)} onchange={(name) => (from = name)} />
    </Row>
    <Row title="Keep" text="The other's clients follow its rules.">
      <Select label="Keep" value={into} options={options(from)} onchange={(name) => (into = name)} />
    </Row>
  </div>
  {#await lifts then lifted}
    {#if lifted.length}
      <Notice tone="ask" title="These rules of {from} will no longer hold" text={lifted.join("\n")} />
    {/if}
  {:catch failure}
    <Notice text={failure.message} />
  {/await}
  {#if merging.failure}<Notice text={merging.failure.message} />{/if}
  {#snippet action()}
    {#await lifts}
      <Button kind="danger" disabled>Merge</Button>
    {:then}
      <Button kind="danger" disabled={!from || !into} busy={merging.busy} onclick={() => merging.run(merge)}>
        Merge
      </Button>
    {/await}
  {/snippet}
</Dialog>
