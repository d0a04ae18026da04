<!-- A category's heading, whose control sets all the tools under it. -->
<script lang="ts">
  import type { Category, Tool } from "../api/generated";
  import Risk from "../components/Risk.svelte";
  import { count } from "../text/format";
  import Control from "./Control.svelte";
  import type { Editor } from "./editor.svelte";
  import { KINDS } from "./groups";

  let { category, tools, editor }: { category: Category; tools: Tool[]; editor: Editor } = $props();
  const shared = $derived(KINDS.find((kind) => tools.every((tool) => tool.control.kind === kind)));
</script>

<div>
  <Risk {category} />
  <span class="faint small spacer">{count(tools.length, "tool")}</span>
  <span class="faint small">Set all</span>
  <Control
    label="What all {category} tools may do"
    kinds={KINDS}
    value={shared}
    inherited={tools.some((tool) => !tool.listed)}
    onchoose={(kind) => editor.setTools(tools, kind)}
  />
</div>

<style>
  div {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 6px 27px 6px var(--gutter);
    border-bottom: 1px solid var(--line);
    background: var(--canvas);
  }
</style>
