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
  import { count } from "../text/format";
  import { changedEntries, troubled } from "./changes";
  import Changes from "./Changes.svelte";

  const WORDS = {
    Protect: {
      method: "clients.protect",
      done: "Protected",
      text: "These servers' calls will go through Toolbooth. Each file is backed up first.",
    },
    Restore: {
      method: "clients.restore",
      done: "Restored",
      text: "These servers will be reached directly, with nothing checking their calls. Their policies stay.",
    },
  } as const;

  let { job, onclose }: { job: Job; onclose: () => void } = $props();
  const words = $derived(WORDS[job.verb]);
  const rewrite = (dry_run: boolean) => call(words.method, { selection: job.selection, dry_run });
  const plan = new Live([], () => rewrite(true));
  const running = new Action();
  let left = $state.raw<FileChange[]>();
  const entries = $derived(changedEntries(plan.value ?? []));

  async function run() {
    const changes = await rewrite(false);
    const restarts = new Set(changes.flatMap(({ restart }) => restart ?? []));
    const done = changedEntries(changes);
    if (done) toast.show({ text: [`${words.done} ${count(done, "server")}.`, ...restarts].join(" ") });
    if (done < entries && troubled(changes).length) left = troubled(changes);
    else onclose();
  }
</script>

<Dialog
  title={left ? "Some were left as they are" : `${job.verb} ${plan.value ? count(entries, "server") : "servers"}?`}
  text={left ? "Mend what is named, then try again." : words.text}
  width={720}
  failure={running.failure}
  cancel={left ? "Close" : "Cancel"}
  {onclose}
>
  {#if job.tracked && job.verb === "Protect"}
    <Notice tone="ask" text="Git tracks this file. If you commit the change, the entry works only on this machine." />
  {/if}
  <Loaded live={plan} what="the preview">
    {#snippet children(changes)}
      {#if changes.length}<Changes changes={left ?? changes} open={changes.length === 1} />{:else}<p>
          There is nothing to change.
        </p>{/if}
    {/snippet}
  </Loaded>
  {#snippet action()}
    {#if !left}
      <Button
        kind={job.verb === "Protect" ? "primary" : "danger"}
        disabled={!entries}
        busy={running.busy}
        onclick={() => running.run(run)}
      >
        {job.verb}
      </Button>
    {/if}
  {/snippet}
</Dialog>
