<!-- What the draft would do with one call. Nothing runs, and nothing is counted. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import CircleHelp from "@lucide/svelte/icons/circle-question-mark";
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import Minus from "@lucide/svelte/icons/minus";
  import Play from "@lucide/svelte/icons/play";
  import { Action } from "../api/action.svelte";
  import type { Explanation } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call, pickFolder } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Field from "../components/Field.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import { toast } from "../components/toast.svelte";
  import { CONTROLS, type Tone } from "../components/tones";
  import Clauses from "../rules/Clauses.svelte";
  import { clientName } from "../text/format";
  import type { Draft } from "./draft.svelte";
  import { example } from "./example";

  const FATES: Record<Tone, string> = {
    allow: "It would run",
    limit: "A limit would stop it",
    ask: "It would ask you",
    deny: "It would be denied",
    hide: "The tool would be hidden",
  };

  let { server, clients, draft }: { server: string; clients: string[]; draft: Draft } = $props();
  let client = $state("");
  let chosen = $state<string>();
  let tried = $state.raw<{ question: string; answer: Explanation }>();
  const trying = new Action();

  const tools = new Live([], async () => (await call("servers.tools", { server })).tools);
  const last = new Live([], async () => (await call("history.list", { server, limit: 1 }))[0]);
  const tool = $derived(chosen ?? tools.value?.[0]?.name ?? "");
  // Apart from the suggestions, which come later and again after a reconnect.
  const typed = $state<{ args?: string; project?: string }>({});
  const args = $derived(typed.args ?? example(tools.value?.find(({ name }) => name === tool)?.input_schema));
  const project = $derived(typed.project ?? last.value?.project ?? "");

  // An answer is shown only beside the text and the call that it is about.
  const question = $derived(JSON.stringify([tool, args, client, project, draft.text]));
  const answer = $derived(tried?.question === question ? tried.answer : undefined);

  async function explain() {
    const asked = question;
    const answer = await call("policies.explain", {
      policy: draft.policy,
      tool,
      arguments: args.trim() || "{}",
      client: client || null,
      project: project.trim() || null,
      draft: { kind: "text", text: draft.text },
    });
    tried = { question: asked, answer };
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void trying.run(explain);
  }

  const reveal = (element: HTMLElement) => element.scrollIntoView({ block: "nearest" });
</script>

<form autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
  <div class="row">
    {#if tools.value?.length}
      <Select
        label="Tool"
        value={tool}
        options={tools.value.map(({ name }) => ({ value: name, label: name }))}
        onchange={(name) => ([chosen, typed.args] = [name, undefined])}
      />
    {:else}
      <input class="code" aria-label="Tool" placeholder="A tool's name" bind:value={chosen} />
    {/if}
  </div>
  <Field label="Arguments">
    <textarea name="arguments" class="code" rows="4" bind:value={() => args, (text) => (typed.args = text)}></textarea>
  </Field>
  <div class="row">
    <input
      class="code"
      aria-label="Project folder"
      placeholder="Project folder"
      bind:value={() => project, (text) => (typed.project = text)}
    />
    <Button
      icon={FolderOpen}
      label="Choose the project"
      onclick={() => pickFolder().then((folder) => (typed.project = folder ?? project), toast.fail)}
    />
  </div>
  <div class="row">
    {#if clients.length}
      <Select
        label="Whose limits"
        value={client}
        options={[
          { value: "", label: "As a new client" },
          ...clients.map((value) => ({ value, label: `As ${clientName(value)}` })),
        ]}
        onchange={(one) => (client = one)}
      />
    {/if}
    <span class="spacer"></span>
    <Button type="submit" icon={Play} busy={trying.busy} disabled={!tool}>Try</Button>
  </div>
</form>

{#if trying.failure}
  <Notice text={trying.failure.message} />
{:else if answer}
  {const look = $derived(CONTROLS[answer.decision as Tone])}
  <div {@attach reveal}>
    <Notice
      tone={look.tone}
      icon={look.icon}
      title={FATES[look.tone] + (answer.observing && look.tone !== "allow" ? ", but the policy only observes" : "")}
      text={answer.message ?? undefined}
    />
  </div>
  <ul class="small">
    {#each answer.steps as { text, held }, index (index)}
      {const Glyph = $derived(held ? Check : held === null ? CircleHelp : Minus)}
      <li class={{ faint: held === false }}>
        <Glyph size={13} />
        <span><strong>{held ? "Yes:" : held === null ? "Cannot be judged:" : "No:"}</strong> <Message {text} /></span>
      </li>
    {/each}
  </ul>
  <Clauses clauses={answer.beside} />
{:else}
  <p class="faint small">Decides a call by the text in the editor. Nothing runs, and nothing is counted.</p>
{/if}

<style>
  form,
  ul {
    display: grid;
    gap: 8px;
  }

  .row,
  li {
    display: flex;
    gap: 6px;
    overflow-wrap: anywhere;
  }

  li span {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
  }

  li :global(svg) {
    margin-top: 2px;
  }
</style>
