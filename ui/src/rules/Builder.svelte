<!-- Makes or changes one entry of a tool's rule. -->
<script lang="ts" module>
  import type { Call, RuleEntry } from "../api/generated";

  export type Start = { tool: string; from?: Call; old?: RuleEntry };
</script>

<script lang="ts">
  import { onMount, untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Edit, EntryList, Tool } from "../api/generated";
  import { Failure } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import Select from "../components/Select.svelte";
  import { toast } from "../components/toast.svelte";
  import type { Editor } from "../tools/editor.svelte";
  import Conditions from "./Conditions.svelte";
  import { usual, written, type Draft } from "./draft";
  import { fieldsOf } from "./fields";
  import { LISTS } from "./lists";
  import Outcome from "./Outcome.svelte";
  import { suggest } from "./suggest";

  const USUAL = { allow: "ask_if", limit: "ask_if", ask: "allow_if", deny: "require", hide: "require" } as const;

  const permits = (list: EntryList) => list === "allow_if" || list === "require";

  let { tool, start, editor, onclose }: { tool: Tool; start: Start; editor: Editor; onclose: () => void } = $props();

  const { from } = untrack(() => start);
  let old = $state.raw(untrack(() => start.old));
  let { list, conditions, message } = $state(untrack(first));
  const saving = new Action();
  const denies = $derived(list === "require" || list === "deny_if");
  const edit: Edit = $derived({
    kind: "build_entry",
    tool: tool.name,
    list,
    conditions: $state.snapshot(conditions),
    message: message.trim() || null,
    old: old ? { list: old.list, index: old.index, key: old.key } : null,
  });

  onMount(() => {
    for (const [index, condition] of conditions.entries()) {
      if (condition.op !== "sql_like") continue;
      const blank = (conditions[index] = { ...condition, op: "sql_is", value: "[]" });
      written([$state.snapshot(condition)], null).then(([read]) => {
        conditions = conditions.map((one) => (read && one.path === blank.path && one.value === "[]" ? read : one));
      }, toast.fail);
    }
  });

  function first() {
    if (old) return { ...structuredClone(old), message: old.message ?? "" };
    const fields = fieldsOf(tool.input_schema);
    const suggested = from ? suggest(from, fields) : [];
    const list: EntryList = from ? "deny_if" : USUAL[tool.control.kind];
    const conditions = suggested.length
      ? suggested.map((one) => withHosts(one, list))
      : fields.slice(0, 1).map((field) => usual(field, permits(list)));
    return { list, conditions, message: "" };
  }

  /** What stops a call covers a host's subdomains, and what lets one run does not. */
  function withHosts(condition: Draft, list: EntryList): Draft {
    const isHosts = condition.op === "host_in" || condition.op === "site_in";
    return isHosts ? { ...condition, op: permits(list) ? "host_in" : "site_in" } : condition;
  }

  /** A bound that has no number yet turns with the effect. */
  function setList(chosen: EntryList) {
    const [stale, op] = permits(chosen) ? ["gt", "lte"] : ["lte", "gt"];
    conditions = conditions.map((one) => (one.op === stale && !one.value && !one.typed ? { ...one, op } : one));
    if (permits(chosen) !== permits(list)) {
      // So does one that was suggested: the call is the least that is stopped, or the most that runs.
      const [old, bound] = permits(chosen) ? ["gte", "lte"] : ["lte", "gte"];
      conditions = conditions.map((one) => (from && one.op === old ? { ...one, op: bound } : withHosts(one, chosen)));
    }
    list = chosen;
  }

  async function save() {
    const done = old ? `A condition of ${tool.name} is changed.` : `${tool.name} has a new condition.`;
    try {
      if (await editor.saveEntry(edit, done)) onclose();
    } catch (thrown) {
      const failure = Failure.from(thrown);
      if (failure.code !== "conflict" || !old) throw failure;
      old = undefined;
      throw new Failure("conflict", `${failure.message} Save again to add yours as a new one.`);
    }
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (conditions.length) void saving.run(save);
  }
</script>

<Dialog
  title="{old ? 'Change a condition of' : 'A condition for'} {tool.name}"
  text={from ? "Suggested from the call's arguments." : "Decide each call by its arguments, or by what it would do."}
  width={580}
  failure={saving.failure}
  {onclose}
>
  <form
    id="rule"
    autocomplete="off"
    autocapitalize="off"
    spellcheck="false"
    onsubmit={submit}
    oninput={() => (saving.failure = undefined)}
  >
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
      <Outcome policy={editor.policy} {tool} {edit} />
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
</style>
