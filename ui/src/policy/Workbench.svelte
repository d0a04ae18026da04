<!-- The editor of one policy, beside the ways to test what it holds. -->
<script lang="ts">
  import FilePlus from "@lucide/svelte/icons/file-plus";
  import { untrack, type Snippet } from "svelte";
  import { Action } from "../api/action.svelte";
  import { Live } from "../api/live.svelte";
  import { call, Failure } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Code from "../components/Code.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import { reachable } from "../components/scrolling";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import Problems from "../tools/Problems.svelte";
  import { changesOf } from "./changes.svelte";
  import Changes from "./Changes.svelte";
  import type { Draft } from "./draft.svelte";
  import { isYaml } from "./file";
  import NewDraft from "./NewDraft.svelte";
  import Replay from "./Replay.svelte";
  import Revisions from "./Revisions.svelte";
  import Source from "./Source.svelte";
  import Try from "./Try.svelte";

  const PANELS = { try: "Try a call", replay: "Past calls", revisions: "Revisions" };

  type Props = { server: string; clients: string[]; draft: Draft; tool?: string; revision?: number; children: Snippet };

  let { server, clients, draft: given, tool, revision, children: chooser }: Props = $props();
  // A reply that comes late belongs to the draft that asked for it.
  const draft = untrack(() => given);
  const { policy } = draft;
  let panel = $state<keyof typeof PANELS>(untrack(() => revision) ? "revisions" : "try");
  let opened = $state(untrack(() => revision));
  let dialog = $state<"draft" | "compare">();
  const saving = new Action();

  const file = new Live(["servers"], async () => {
    const [latest, all] = await Promise.all([
      call("policies.get", { policy, revision: null }),
      call("policies.list", {}),
    ]);
    draft.follow(latest);
    return { ...latest, problems: all.find(({ name }) => name === policy)?.problems ?? [] };
  });
  const savable = $derived((draft.changed || !!file.value?.problems.length) && !draft.overtaken);

  $effect(() => draft.remember());

  async function save() {
    try {
      await draft.save();
    } catch (thrown) {
      // The gateway lays the mistakes out for a terminal, and the editor lists them already.
      const mistaken = Failure.from(thrown).code === "invalid";
      toast.fail(mistaken ? "Not saved. Mend the errors below first." : thrown);
    }
    file.reload();
  }

  function convert(base: number) {
    return changesOf(policy).make("Converted to JSON. It decides the same.", () =>
      call("policies.convert", { policy, base }),
    );
  }

  function discard() {
    const { text, base } = draft;
    draft.discard();
    toast.show({ text: "Your changes are discarded.", undo: () => Object.assign(draft, { text, base }).remember() });
  }

  function keep() {
    draft.keep();
    dialog = undefined;
  }

  function shortcut(event: KeyboardEvent) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (savable && !dialog) void saving.run(save);
  }
</script>

<svelte:window onkeydown={shortcut} />

<div class="toolbar">
  {@render chooser()}
  <Button icon={FilePlus} onclick={() => (dialog = "draft")}>Start from…</Button>
  <p class="state faint small spacer one-line">
    {#if draft.changed}Not saved{:else if draft.base?.broken}This text is not in force{:else if draft.base}Revision {draft
        .base.revision} is in force{/if}
  </p>
  {#if draft.changed}
    <Button onclick={discard}>Discard</Button>
  {:else if draft.latest && isYaml(draft.latest.path) && !savable}
    {const base = $derived(draft.latest.revision)}
    <Button onclick={() => convert(base).catch(toast.fail)}>Convert to JSON</Button>
  {/if}
  <Button kind="primary" busy={saving.busy} disabled={!savable} onclick={() => saving.run(save)}>Save</Button>
</div>

<Loaded live={file} what="the policy">
  {#snippet children({ path, problems, text, broken })}
    {#if draft.overtaken || problems.length}
      <div class="notices">
        {#if draft.overtaken}
          <Notice tone="ask" title="The policy changed while you were typing" text="Your text is as you left it.">
            {#snippet action()}<Button onclick={() => (dialog = "compare")}>See the change</Button>{/snippet}
          </Notice>
        {/if}
        {#if problems.length}
          <Problems
            {path}
            {problems}
            hint={broken ? "Mend its text below, and save." : "Save writes the text below to the file."}
          >
            {#snippet action()}
              {#if broken}<Button onclick={() => draft.replace(text)}>Show the last good version</Button>{/if}
            {/snippet}
          </Problems>
        {/if}
      </div>
    {/if}
    <div class="panes">
      <div class="fill"><Source {draft} {tool} /></div>
      <div class="side">
        <Tabs label="Test the policy" tabs={PANELS} bind:value={panel} inset>
          <div class="panel" {@attach reachable}>
            {#if panel === "try"}
              <Try {server} {clients} {draft} />
            {:else if panel === "replay"}
              <Replay {draft} />
            {:else}
              <Revisions {policy} bind:opened />
            {/if}
          </div>
        </Tabs>
      </div>
    </div>
  {/snippet}
</Loaded>

{#if dialog === "draft"}
  <NewDraft
    {server}
    unsaved={draft.changed}
    onuse={(text) => draft.replace(text)}
    onclose={() => (dialog = undefined)}
  />
{:else if dialog === "compare"}
  <Dialog
    title="What changed meanwhile"
    text="If you keep your text, saving it replaces this change. To take the change instead, discard your text."
    width={820}
    onclose={() => (dialog = undefined)}
  >
    {#if draft.latest?.broken}
      <Code text={draft.latest.broken} label="The file, which has a mistake" />
    {:else}
      <Changes {policy} from={draft.base?.revision} to={draft.latest?.revision} />
    {/if}
    {#snippet action()}<Button kind="primary" onclick={keep}>Keep my text</Button>{/snippet}
  </Dialog>
{/if}

<style>
  .state {
    padding-right: 4px;
    text-align: end;
  }

  .notices {
    display: grid;
    gap: 8px;
    padding: 0 var(--gutter) 12px;
  }

  .panes {
    display: flex;
    flex: 1;
    min-height: 0;
    border-top: 1px solid var(--line);
  }

  .side {
    --gutter: 16px;
    display: flex;
    flex: none;
    width: clamp(276px, 33%, 400px);
    padding-top: 6px;
    border-left: 1px solid var(--line);
  }

  .panel {
    display: grid;
    flex: 1;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 10px;
    padding: 12px var(--gutter);
    overflow: hidden auto;
  }
</style>
