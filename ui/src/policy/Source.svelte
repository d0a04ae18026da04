<!-- The draft's text, with its mistakes underlined and listed. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import CircleX from "@lucide/svelte/icons/circle-x";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import { onMount } from "svelte";
  import type { Problem } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call, Failure } from "../api/shell";
  import CopyButton from "../components/CopyButton.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import type { CodeEditor } from "./codemirror";
  import type { Draft } from "./draft.svelte";

  const PAUSE_MS = 250;
  const MAX_LISTED = 100;

  /** The cursor starts at the rule of `tool`. */
  let { draft, tool }: { draft: Draft; tool?: string } = $props();
  let host: HTMLElement;
  let editor = $state.raw<CodeEditor>();
  let problems = $state.raw<Problem[]>();
  let failure = $state.raw<Failure>();

  onMount(() => {
    let gone = false;
    import("./codemirror").then(({ CodeEditor }) => {
      if (gone) return;
      editor = new CodeEditor(host, draft.text, (text) => (draft.text = text));
      const at = tool ? draft.text.indexOf(JSON.stringify(tool)) : -1;
      if (at >= 0) editor.select(at, at);
    }, toast.fail);
    return () => {
      gone = true;
      toast.lift = 0;
      editor?.destroy();
    };
  });

  $effect(() => editor?.show(draft.text));
  $effect(() => editor?.mark(problems ?? []));
  $effect(() => {
    const timer = setTimeout(check, PAUSE_MS, draft.text);
    return () => clearTimeout(timer);
  });

  async function check(text: string) {
    try {
      const found = await call("policies.check", { policy: draft.policy, text });
      if (text === draft.text) [problems, failure] = [found, undefined];
    } catch (thrown) {
      failure = Failure.from(thrown);
    }
  }

  /** Here Undo is the editor's, and must not also take back the last change of a rule. */
  function keepUndo(event: KeyboardEvent) {
    if (event.key === "z") event.stopPropagation();
  }
</script>

<div class="editor" role="presentation" bind:this={host} onkeydown={keepUndo}></div>
<div class="status small" role="status" aria-label="Mistakes" bind:offsetHeight={toast.lift}>
  {#if failure}
    <p data-tone="deny"><CircleX size={13} color="var(--tone)" /><Message text={failure.message} /></p>
  {:else}
    {#each problems?.slice(0, MAX_LISTED) ?? [] as { error, line, message, help, span }, index (index)}
      {const Glyph = $derived(error ? CircleX : TriangleAlert)}
      <button data-tone={error ? "deny" : "ask"} onclick={() => editor?.select(span?.from ?? 0, span?.to ?? 0)}>
        <Glyph size={13} color="var(--tone)" />
        <span>
          <strong>{error ? "Error" : "Warning"}{line ? `, line ${line}` : ""}:</strong>
          <Message text={help ? `${message}; ${help}` : message} />
        </span>
      </button>
    {:else}
      <p class="faint">
        {#if problems}<Check size={13} />{/if}
        <span class="verdict">{problems ? "No mistakes" : "Checking…"}</span>
        <code class="one-line"><Text text={link.shorten(draft.latest?.path ?? "")} /></code>
        <CopyButton kind="quiet" what="the file's path" text={draft.latest?.path ?? ""} />
      </p>
    {/each}
  {/if}
</div>

<style>
  .editor {
    flex: 1;
    min-height: 0;
    padding: 2px;
    overflow: hidden;
  }

  .editor:focus-within {
    outline: 1.5px solid var(--ink-faint);
    outline-offset: -1.5px;
  }

  .status {
    --control: 20px;
    flex: none;
    max-height: 104px;
    padding: 4px 0;
    overflow-y: auto;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  p,
  button {
    display: flex;
    gap: 7px;
    width: 100%;
    padding: 4px 12px 4px var(--gutter);
    outline-offset: -2px;
    overflow-wrap: anywhere;
  }

  .status :is(p, button) > :global(svg) {
    margin-top: 2px;
  }

  button:hover {
    background: var(--hover);
  }

  strong {
    color: var(--tone);
  }

  .verdict {
    flex: 1 0 auto;
    padding-right: 12px;
  }
</style>
