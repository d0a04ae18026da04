<!-- What a tool's rule would say after an edit, or what is wrong with the edit. -->
<script lang="ts">
  import type { Edit, PreviewedEdit, Tool } from "../api/generated";
  import { call, Failure } from "../api/shell";
  import Message from "../components/Message.svelte";
  import { reachable } from "../components/scrolling";
  import { CONTROLS } from "../components/tones";
  import Clauses from "./Clauses.svelte";

  const PAUSE_MS = 150;

  let { policy, tool, edit }: { policy: string; tool: Tool; edit: Edit } = $props();
  let outcome = $state.raw<PreviewedEdit | Failure>();
  // As text, so that a refresh of the tools asks nothing again.
  const request = $derived(JSON.stringify({ policy, tool: tool.name, edit }));

  $effect(() => {
    const asked = request;
    const timer = setTimeout(async () => {
      const reply = await call("policies.preview", JSON.parse(asked)).catch(Failure.from);
      if (asked === request) outcome = reply;
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  });
</script>

<!-- Its height is fixed, so that Save does not move while the user types. -->
<div class="outcome" role="status" {@attach reachable}>
  {#if outcome instanceof Failure}
    <p class="faint wrap"><Message text={outcome.message.replace("Nothing was changed:", "Not valid yet:")} /></p>
  {:else if outcome}
    {const kind = $derived(outcome.control.kind)}
    <strong>The whole rule, once saved</strong>
    {#if kind !== tool.control.kind}
      <p class="small">Its control moves from {CONTROLS[tool.control.kind].label} to {CONTROLS[kind].label}.</p>
    {:else if kind === "deny" || kind === "hide"}
      <p class="small">This condition waits until you change the tool's control.</p>
    {/if}
    <Clauses clauses={outcome.words} />
  {/if}
</div>

<style>
  .outcome {
    display: grid;
    align-content: start;
    gap: 3px;
    height: 124px;
    padding: 2px 0 2px 10px;
    overflow-y: auto;
    border-left: 3px solid var(--line-strong);
  }

  strong {
    font-weight: 500;
  }
</style>
