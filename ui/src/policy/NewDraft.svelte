<!-- Text to start from: a preset fitted to the tools, a policy learned from the history, a ready one, or a file. -->
<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import { Action } from "../api/action.svelte";
  import type { Preset } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call, Failure } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Choices from "../components/Choices.svelte";
  import Code from "../components/Code.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Loading from "../components/Loading.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import { readPolicy } from "./file";
  import { PERIODS, since } from "./periods";

  type Source = { name: string; summary: string; text: () => Promise<string> };
  type Props = { server: string; unsaved: boolean; onuse: (text: string) => void; onclose: () => void };

  let { server, unsaved, onuse, onclose }: Props = $props();
  let name = $state<string>();
  let picker = $state<HTMLInputElement>();
  const opening = new Action();
  let days = $state("30");
  let text = $state.raw<string | Failure>();

  const fitted = (preset: Preset) => () => call("record.recommend", { server, preset });
  const balanced: Source = {
    name: "Balanced",
    summary: "Fitted to this server's tools: reads run, changes are limited, and what is hard to undo asks.",
    text: fitted("balanced"),
  };
  const learned: Source = {
    name: "From the history",
    summary: "Allows calls like those that ran, asks about others, and denies unused tools.",
    text: async () => (await call("policies.learn", { server, since: since(days) })).text,
  };
  const ready = new Live([], () => call("policies.ready", {}));
  const sources: Source[] = $derived([
    balanced,
    {
      name: "Strict",
      summary: "Reads run, changes ask, and what destroys or pays is refused.",
      text: fitted("strict"),
    },
    { name: "Observe", summary: "Every call runs, and is marked as Balanced would decide.", text: fitted("observe") },
    learned,
    ...(ready.value ?? []).map((policy) => ({ ...policy, text: async () => policy.text })),
  ]);
  const chosen = $derived(sources.find((source) => source.name === name) ?? balanced);

  $effect(() => {
    let wanted = true;
    text = undefined;
    void chosen
      .text()
      .catch(Failure.from)
      .then((reply) => wanted && (text = reply));
    return () => (wanted = false);
  });

  async function open({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    const file = input.files?.[0];
    if (!file) return;
    await opening.run(async () => {
      onuse(await readPolicy(file));
      onclose();
    });
    // Or choosing the same file again would be no change.
    input.value = "";
  }

  function use() {
    if (typeof text === "string") onuse(text);
    onclose();
  }
</script>

<Dialog
  title="Start from a draft"
  text="It replaces the editor's text{unsaved
    ? ', with your unsaved changes'
    : ''}. Nothing is in force until you save."
  width={980}
  failure={opening.failure}
  {onclose}
>
  <div class="browser">
    <Choices label="Draft" items={sources} key={(source) => source.name} {chosen} onchoose={(key) => (name = key)}>
      {#snippet item(source)}{source.name}{/snippet}
      <div class="top">
        <p class="spacer">{chosen.summary}</p>
        {#if chosen === learned}
          <Select label="Period" value={days} options={PERIODS} onchange={(period) => (days = period)} />
        {/if}
      </div>
      {#if text === undefined}
        <Loading />
      {:else if typeof text === "string"}
        <Code {text} label="The draft" tall />
      {:else}
        <Notice text={text.message} />
      {/if}
    </Choices>
  </div>
  {#snippet action()}
    <input type="file" accept=".json,.jsonc,.yaml,.yml" hidden bind:this={picker} onchange={open} />
    <Button icon={FolderOpen} onclick={() => picker?.click()}>Open a file…</Button>
    <Button kind="primary" disabled={typeof text !== "string"} onclick={use}>Use this draft</Button>
  {/snippet}
</Dialog>

<style>
  .browser {
    display: flex;
    height: min(440px, 100vh - 200px);
  }

  .top {
    display: flex;
    flex: none;
    align-items: center;
    gap: 12px;
    min-height: 32px;
    margin-bottom: 8px;
  }
</style>
