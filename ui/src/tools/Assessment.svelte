<!-- Why a tool is in its category, and the user's say on that. -->
<script lang="ts">
  import type { Category, Tool, Trait } from "../api/generated";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Select from "../components/Select.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { BUILTIN } from "../text/format";
  import { CATEGORIES } from "./groups";

  const TRAITS: Record<Trait, string> = {
    edits_files: "Edits files",
    drives_browser: "Drives a browser",
    runs_free_form: "Runs free-form input",
    acts_on_people: "Acts on other people",
    reads_private_data: "Reads private data",
    takes_untrusted_text: "Takes in untrusted text",
    sends_data_out: "Can send data out",
  };

  let { server, tool }: { server: string; tool: Tool } = $props();
  const assessment = $derived(tool.assessment);

  function overrule(category: Category | null) {
    call("record.overrule", { server, tool: tool.name, category }).then(
      (now) => toast.show({ text: `${tool.name} now counts as ${now.category}. Its rule stays as it is.` }),
      toast.fail,
    );
  }
</script>

<p>{assessment.what_could_go_wrong}</p>
{#if assessment.traits.length}
  <div class="row">
    {#each assessment.traits as trait (trait)}<Badge label={TRAITS[trait]} />{/each}
  </div>
{/if}
<dl class="small">
  {#each assessment.evidence.filter(({ source }) => source !== "user") as { source, quote }, index (index)}
    <dt class="faint">Its {source}</dt>
    <dd class="wrap"><Text text="“{quote}”" /></dd>
  {/each}
</dl>
{#if server !== BUILTIN}
  <div class="row small">
    <Select
      label="Category"
      value={assessment.category}
      options={CATEGORIES.map((value) => ({ value, label: value }))}
      onchange={overrule}
    />
    {#if tool.overruled}
      <span class="faint">Your choice.</span>
      <button class="link" onclick={() => overrule(null)}>Let Toolbooth decide</button>
    {:else}
      <span class="faint">{assessment.confidence} confidence</span>
    {/if}
  </div>
{/if}

<style>
  .row {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px;
  }

  dl {
    display: grid;
    grid-template-columns: max-content 1fr;
    gap: 2px 10px;
    color: var(--ink-soft);
  }
</style>
