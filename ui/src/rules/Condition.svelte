<!-- One condition: an argument, an operator, and the input that suits them. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Select from "../components/Select.svelte";
  import { argumentName, blank, items, listOf, operator, operatorsFor, plain, usual, type Draft } from "./draft";
  import { DERIVED, fieldOf, type Field } from "./fields";
  import Values from "./Values.svelte";
  import { SQL_KINDS } from "./lists";

  type Props = { schema: string | null; fields: Field[]; permits: boolean; draft: Draft; onremove?: () => void };

  let { schema, fields, permits, draft = $bindable(), onremove }: Props = $props();

  const offered = $derived([...fields, ...DERIVED]);
  // A rule may name an argument, an operator or a choice that the schema does not suggest. It stays on offer.
  const find = (path: string) => offered.find((field) => field.path === path) ?? fieldOf(path, {});
  const field = $derived(find(draft.path));
  const paths = $derived([...new Set([...offered.map(({ path }) => path), draft.path])]);
  const ops = $derived([...new Set([...operatorsFor(field), draft.op])]);
  const takes = $derived(operator(draft.op).takes);
  const ticked = $derived(items(draft.value));
  const choices = $derived(draft.op === "sql_is" ? Object.keys(SQL_KINDS) : field.choices);

  function setOperator(op: string) {
    const areBoth = (...pair: string[]) => pair.includes(op) && pair.includes(draft.op);
    const alike =
      operator(op).takes === takes &&
      (takes !== "list" || ["in", "not_in"].includes(op) || areBoth("host_in", "site_in"));
    draft = alike ? { ...draft, op, typed: takes === "list" ? undefined : draft.typed } : blank(field, op);
  }

  function tick(choice: string, on: boolean) {
    draft.value = listOf(on ? [...ticked, choice] : ticked.filter((other) => other !== choice));
  }
</script>

<div class="condition well">
  <Select
    label="Argument"
    value={draft.path}
    options={paths.map((value) => ({ value, label: find(value).label ?? argumentName(value) }))}
    onchange={(path) => (draft = usual(find(path), permits))}
  />
  <Select
    label="Test"
    value={draft.op}
    options={ops.map((value) => ({ value, label: operator(value).label ?? operator(value).words }))}
    onchange={setOperator}
  />
  {#if takes === "list" && choices.length}
    <div class="choices">
      {#each new Set([...choices, ...ticked]) as choice (choice)}
        <Checkbox
          label={(draft.op === "sql_is" && SQL_KINDS[choice]) || plain(choice)}
          bind:checked={() => ticked.includes(choice), (on) => tick(choice, on)}
        />
      {/each}
    </div>
  {:else if takes === "list"}
    {#key `${draft.path} ${draft.op}`}<Values {schema} bind:draft />{/key}
  {:else if takes === "boolean" || field.kind === "boolean"}
    <Select
      label="Value"
      value={draft.value}
      options={[
        { value: "true", label: "true" },
        { value: "false", label: "false" },
      ]}
      onchange={(value) => (draft.value = value)}
    />
  {:else}
    <input
      class="code"
      aria-label="Value"
      inputmode={takes === "number" ? "decimal" : "text"}
      placeholder={takes === "number" ? "A number" : operator(draft.op).example}
      bind:value={() => draft.typed ?? plain(draft.value), (text) => (draft.typed = text)}
    />
  {/if}
  {#if onremove}<span><Button kind="quiet" icon={X} label="Remove this condition" onclick={onremove} /></span>{/if}
</div>

<style>
  .condition {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px;
    padding: 10px;
  }

  input {
    flex: 1 1 100px;
  }

  .choices {
    display: flex;
    flex: 1 0 100%;
    flex-wrap: wrap;
    gap: 4px 16px;
    order: 1;
  }

  span {
    margin-left: auto;
  }
</style>
