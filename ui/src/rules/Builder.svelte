<!-- Makes or changes one entry of a tool's rule. -->
<script lang="ts" module>
  import type { Call, RuleEntry } from "../api/generated";

  /** An `entry` is known by its place, which holds only in `revision`. */
  export type Start = { tool: string; from?: Call; old?: { entry: RuleEntry; revision: number } };
</script>

<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Edit, EntryList, Tool } from "../api/generated";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import Message from "../components/Message.svelte";
  import Select from "../components/Select.svelte";
  import { CONTROLS } from "../components/tones";
  import type { Editor } from "../tools/editor.svelte";
  import Conditions from "./Conditions.svelte";
  import { usual, written } from "./draft";
  import { fieldsOf } from "./fields";
  import { suggest } from "./suggest";
  import { LISTS, sentence } from "./words";

  const USUAL = { allow: "ask_if", limit: "ask_if", ask: "allow_if", deny: "require", hide: "require" } as const;
  const OTHERS = {
    allow: "Other calls run.",
    limit: "Other calls run, up to the limit.",
    ask: "Other calls ask you first.",
    deny: "The tool is denied, so this waits until you change its control.",
    hide: "The tool is hidden, so this waits until you change its control.",
  };

  const permits = (list: EntryList) => list === "allow_if" || list === "require";

  let { tool, start, editor, onclose }: { tool: Tool; start: Start; editor: Editor; onclose: () => void } = $props();

  const { old, from } = untrack(() => start);
  let { list, conditions, message } = $state(untrack(first));
  const saving = new Action();
  const denies = $derived(list === "require" || list === "deny_if");

  /** The control under which the entry does what it says, if the tool has another. */
  const needed = $derived.by(() => {
    const { kind } = tool.control;
    if (old?.entry.list === list) return undefined;
    if (list === "allow_if" && kind !== "ask") return "ask";
    return list === "require" && (kind === "deny" || kind === "hide") ? "allow" : undefined;
  });

  function first() {
    if (old) return { ...structuredClone(old.entry), message: old.entry.message ?? "" };
    const fields = fieldsOf(tool.input_schema);
    const suggested = from ? suggest(from, fields) : [];
    const list: EntryList = from?.decision === "rejected" ? "deny_if" : USUAL[tool.control.kind];
    const conditions = suggested.length ? suggested : fields.slice(0, 1).map((field) => usual(field, permits(list)));
    return { list, conditions, message: "" };
  }

  /** A bound that has no number yet turns with the effect. */
  function setList(chosen: EntryList) {
    const [stale, op] = permits(chosen) ? ["gt", "lte"] : ["lte", "gt"];
    conditions = conditions.map((one) => (one.op === stale && !one.value ? { ...one, op } : one));
    list = chosen;
  }

  async function save() {
    const place = { tool: tool.name, list };
    const entry = { ...place, conditions: written(conditions), message: message.trim() || null };
    const edits: Edit[] = needed ? [{ kind: "tool", tool: tool.name, control: { kind: needed } }] : [];
    if (old?.entry.list === list) edits.push({ kind: "replace_entry", ...entry, index: old.entry.index });
    else edits.push({ kind: "add_entry", ...entry });
    if (old && old.entry.list !== list) {
      edits.push({ kind: "remove_entry", tool: tool.name, list: old.entry.list, index: old.entry.index });
    }
    await editor.saveEntry(edits, `${sentence(entry)}.`, old?.revision);
    onclose();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (conditions.length) void saving.run(save);
  }
</script>

<Dialog
  title="{old ? 'Change a condition of' : 'A condition for'} {tool.name}"
  text={from ? "Suggested from the call's arguments." : "Decide each call by its arguments."}
  width={580}
  failure={saving.failure}
  {onclose}
>
  <form id="rule" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
    <div>
      <Select
        label="Effect"
        value={list}
        options={Object.entries(LISTS).map(([value, { label }]) => ({ value: value as EntryList, label }))}
        onchange={setList}
      />
    </div>
    <Conditions schema={tool.input_schema} permits={permits(list)} bind:conditions />
    {#if list !== "allow_if"}
      <Field label={denies ? "Tell the agent" : "Remind me why"} hint="Optional">
        <input name="message" bind:value={message} />
      </Field>
    {/if}
    {#if conditions.length}
      <p class="outcome" data-tone={LISTS[list].tone}>
        <strong><Message text={sentence({ list, conditions })} /></strong>
        {OTHERS[needed ?? tool.control.kind]}
        {#if needed}Its control moves from {CONTROLS[tool.control.kind].label} to {CONTROLS[needed].label}.{/if}
      </p>
    {/if}
  </form>
  {#snippet action()}
    <Button kind="primary" type="submit" form="rule" busy={saving.busy} disabled={!conditions.length}>Save</Button>
  {/snippet}
</Dialog>

<style>
  form {
    display: grid;
    gap: 10px;
  }

  .outcome {
    padding: 2px 0 2px 10px;
    border-left: 3px solid var(--tone);
    color: var(--ink-soft);
    overflow-wrap: anywhere;
  }

  strong {
    display: block;
    color: var(--ink);
    font-weight: 500;
  }
</style>
