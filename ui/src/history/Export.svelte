<!-- Saves the calls that match the filters. The gateway writes the file, so its size is no matter to the window. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { ExportFormat } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call, pickSaveFile } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import { toast } from "../components/toast.svelte";
  import type { Filters } from "../frame/route.svelte";
  import { count } from "../text/format";
  import { writeTime } from "./filters";

  let { filters, filtered, onclose }: { filters: Filters; filtered: boolean; onclose: () => void } = $props();
  let format = $state<ExportFormat>("jsonl");
  let open = true;
  const saving = new Action();

  $effect(() => () => (open = false));

  async function save() {
    const request = { filter: filters, format };
    const path = await pickSaveFile(`toolbooth-${writeTime(Date.now()).slice(0, 10)}.${format}`);
    if (path === null) return;
    try {
      // The system's dialog has asked about replacing a file.
      const { calls } = await call("history.export", { ...request, path, overwrite: true });
      toast.show({ text: `Exported ${count(calls, "call")} to ${link.shorten(path)}` });
      if (open) onclose();
    } catch (thrown) {
      if (open) throw thrown;
      toast.fail(thrown);
    }
  }
</script>

<Dialog
  title={filtered ? "Export the calls that match" : "Export all calls"}
  text="With their arguments and results, oldest first, in a file that only you can read."
  {onclose}
>
  <div>
    <Select
      label="Format"
      value={format}
      options={[
        { value: "jsonl", label: "JSON Lines" },
        { value: "csv", label: "CSV" },
      ]}
      onchange={(value) => (format = value)}
    />
    <span class="faint small">
      {format === "csv" ? "For a spreadsheet. No cell becomes a formula." : "One object a line, for scripts."}
    </span>
  </div>
  {#if saving.failure}<Notice title="Could not export" text={saving.failure.message} />{/if}
  {#snippet action()}
    <Button kind="primary" busy={saving.busy} onclick={() => saving.run(save)}>Save as…</Button>
  {/snippet}
</Dialog>

<style>
  div {
    display: flex;
    align-items: center;
    gap: 12px;
  }
</style>
