<!-- Conditions that must all hold, built from a tool's input schema. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import Button from "../components/Button.svelte";
  import Condition from "./Condition.svelte";
  import { usual, type Draft } from "./draft";
  import { fieldsOf } from "./fields";

  /** `permits`: a call that meets them runs. */
  type Props = { schema: string | null; conditions: Draft[]; permits?: boolean };

  let { schema, conditions = $bindable(), permits = false }: Props = $props();

  const fields = $derived(fieldsOf(schema));
  const next = $derived(fields.find(({ path }) => conditions.every((draft) => draft.path !== path)) ?? fields[0]);
</script>

<div class="conditions">
  {#each conditions as draft, index (index)}
    {#if index}<span class="faint small">and</span>{/if}
    <Condition
      {schema}
      {fields}
      {permits}
      bind:draft={() => draft, (changed) => (conditions[index] = changed)}
      onremove={() => (conditions = conditions.filter((other) => other !== draft))}
    />
  {/each}
  {#if next}
    <div>
      <Button kind="quiet" icon={Plus} onclick={() => (conditions = [...conditions, usual(next, permits)])}>
        {conditions.length ? "And…" : "Add a condition"}
      </Button>
    </div>
  {:else if !conditions.length}
    <p class="faint">This tool declares no arguments, so its control alone decides its calls.</p>
  {/if}
</div>

<style>
  .conditions {
    display: grid;
    gap: 4px;
  }

  span {
    padding-left: 12px;
  }
</style>
