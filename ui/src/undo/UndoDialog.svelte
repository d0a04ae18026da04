<!-- Lists what an undo would do to each file, and does exactly that or nothing. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Changer, UndoReport } from "../api/generated";
  import { call, Failure } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Loading from "../components/Loading.svelte";
  import { toast } from "../components/toast.svelte";
  import { count } from "../text/format";
  import Report from "./Report.svelte";

  const TITLES = { call: "Undo this call?", session: "Undo this run?", undo: "Redo these changes?" };

  /** With a `path`, only that file is taken back. */
  let props: { of: Changer; path?: string; onclose: () => void } = $props();
  const { of, path } = untrack(() => props);
  const verb = of.kind === "undo" ? "Redo" : "Undo";
  const previewing = new Action();
  const undoing = new Action();
  let anyway = $state(false);
  let report = $state.raw<UndoReport>();
  /** Set if the undo ran, and left more than its preview said. */
  let done = $state(false);
  const touched = $derived(report?.files.filter(({ deed }) => deed !== "leave").length ?? 0);

  function preview(anyway: boolean) {
    previewing.cancel();
    void previewing.run(async (signal) => {
      const previewed = await call("undo.preview", { request: { of, path, anyway } });
      signal.throwIfAborted();
      report = previewed;
    });
  }

  $effect(() => {
    const wanted = anyway;
    untrack(() => preview(wanted));
  });

  async function undo() {
    const expected = touched;
    try {
      report = await call("undo.run", { request: { of, path, anyway }, previewed: report?.digest });
    } catch (thrown) {
      if (Failure.from(thrown).code === "conflict") preview(anyway);
      throw thrown;
    }
    done = touched < expected;
    if (done) return;
    const left = report.files.length - touched;
    const did = verb === "Undo" ? "Undid" : "Redid";
    toast.show({ text: `${did} the changes to ${count(touched, "file")}${left ? `, and left ${left}` : ""}` });
    props.onclose();
  }
</script>

<Dialog
  title={done ? "Not everything could be changed back" : path ? "Undo this change?" : TITLES[of.kind]}
  text={done
    ? "This is what was done."
    : "Only files are changed, and you can reverse this. An edit of yours made while a call ran or waited can count as that call's, so check the list."}
  width={560}
  failure={undoing.failure ?? previewing.failure}
  cancel={done || (report && !touched) ? "Close" : "Cancel"}
  onclose={props.onclose}
>
  {#if report}
    <Report {report} {done} />
    {#if !done && (report.can_insist || anyway)}
      <Checkbox label="Also undo those that are only left out of caution" bind:checked={anyway} />
    {/if}
  {:else if !previewing.failure}
    <Loading />
  {/if}
  {#snippet action()}
    {#if touched && !done}
      <Button
        kind="primary"
        disabled={previewing.busy || !!previewing.failure}
        busy={undoing.busy}
        onclick={() => undoing.run(undo)}
      >
        {verb}
        {count(touched, "file")}
      </Button>
    {/if}
  {/snippet}
</Dialog>
