<!-- Protect or Restore: the preview, and then the deed. -->
<script lang="ts" module>
  import type { Selection } from "../api/generated";

  export type Job = { verb: "Protect" | "Restore"; selection: Selection; tracked?: boolean };
</script>

<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { FileChange } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import { toast } from "../components/toast.svelte";
  import { changedEntries, notesOf, restarts, subject, troubled } from "./changes";
  import Changes from "./Changes.svelte";

  const WORDS = {
    Protect: {
      method: "clients.protect",
      done: "Protected",
      text: "Their calls will go through Toolbooth. Each file is backed up first.",
    },
    Restore: {
      method: "clients.restore",
      done: "Restored",
      text: "Nothing will check their calls any more. Their policies stay.",
    },
  } as const;

  let { job, onclose }: { job: Job; onclose: () => void } = $props();
  const words = $derived(WORDS[job.verb]);
  const rewrite = (dry_run: boolean) => call(words.method, { selection: job.selection, dry_run });
  const plan = new Live([], () => rewrite(true));
  const running = new Action();
  let left = $state.raw<FileChange[]>();
  let notes = $state.raw<string[]>([]);
  const planned = $derived(subject(plan.value ?? []));

  const size = (changes: FileChange[]) => changedEntries(changes) + changes.filter(({ hooks }) => hooks).length;

  async function run() {
    const changes = await rewrite(false);
    const done = subject(changes);
    if (done) toast.show({ text: [`${words.done} ${done}.`, ...restarts(changes)].join(" ") });
    notes = notesOf(changes);
    left = size(changes) < size(plan.value ?? []) ? troubled(changes) : [];
    if (!left.length && !notes.length) onclose();
  }
</script>

<Dialog
  title={left ? (left.length ? "Some were left as they are" : words.done) : `${[job.verb, planned].join(" ").trim()}?`}
  text={left ? (left.length ? "Mend what is named, then try again." : "Before you go on, note this.") : words.text}
  width={720}
  failure={running.failure}
  cancel={left ? "Close" : "Cancel"}
  {onclose}
>
  {#if job.tracked && job.verb === "Protect"}
    <Notice tone="ask" text="Git tracks this file. If you commit the change, the entry works only on this machine." />
  {/if}
  {#each notes as note (note)}<Notice tone="ask" text={note} />{/each}
  {#if left?.length}
    <Changes changes={left} />
  {:else if !left}
    <Loaded live={plan} what="the preview">
      {#snippet children(changes)}
        {#if changes.length}<Changes {changes} open={changes.length === 1} />{:else}<p>
            There is nothing to change.
          </p>{/if}
      {/snippet}
    </Loaded>
  {/if}
  {#snippet action()}
    {#if !left}
      <Button
        kind={job.verb === "Protect" ? "primary" : "danger"}
        disabled={!planned}
        busy={running.busy}
        onclick={() => running.run(run)}
      >
        {job.verb}
      </Button>
    {/if}
  {/snippet}
</Dialog>
