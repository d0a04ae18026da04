<!-- What the hazards and the rules for all servers make of a shell line. Nothing runs. -->
<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import { Action } from "../api/action.svelte";
  import type { Objection } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call, pickFolder } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Notice from "../components/Notice.svelte";
  import { toast } from "../components/toast.svelte";
  import { CONTROLS } from "../components/tones";
  import { ACTIONS } from "./actions";

  /** An answer is shown only while `settings` stay as they were. */
  let { settings }: { settings: string } = $props();
  let line = $state("");
  let chosen = $state<string>();
  let tried = $state.raw<{ question: string; objections: Objection[] }>();
  const trying = new Action();

  const last = new Live([], async () => (await call("history.list", { limit: 1 }))[0]);
  const folder = $derived(chosen ?? last.value?.project ?? "~");
  const question = $derived(JSON.stringify([line, folder, settings]));

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const asked = question;
    void trying.run(
      async () => (tried = { question: asked, objections: await call("protections.try", { line, folder }) }),
    );
  }

  const reveal = (element: HTMLElement) => element.scrollIntoView({ block: "nearest" });
</script>

<form autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
  <input class="code line" aria-label="Shell line" placeholder="git reset --hard" bind:value={line} />
  <span class="faint">in</span>
  <input class="code" aria-label="Folder" bind:value={() => folder, (text) => (chosen = text)} />
  <Button
    icon={FolderOpen}
    label="Choose the folder"
    onclick={() => pickFolder().then((one) => (chosen = one ?? chosen), toast.fail)}
  />
  <Button type="submit" busy={trying.busy} disabled={!line.trim()}>Try</Button>
</form>
{#if trying.failure}
  <div class="answers"><Notice text={trying.failure.message} /></div>
{:else if tried?.question === question}
  <div class="answers" {@attach reveal}>
    {#each tried.objections as { action, title, sentence }, index (index)}
      <Notice
        tone={ACTIONS[action].tone}
        icon={ACTIONS[action].icon}
        title="{title}: it {ACTIONS[action].fate}"
        text={sentence}
      />
    {:else}
      <Notice
        tone="allow"
        icon={CONTROLS.allow.icon}
        title="Nothing here stops it"
        text="Its server's own rules decide."
      />
    {/each}
  </div>
{:else}
  <p class="answers faint small">Nothing runs.</p>
{/if}

<style>
  form {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  input {
    flex: 1;
  }

  .line {
    flex: 2;
  }

  .answers {
    display: grid;
    gap: 6px;
    margin-top: 8px;
    /* Clear of the message at the bottom of the window. */
    scroll-margin-bottom: 64px;
  }
</style>
