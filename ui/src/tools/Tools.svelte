<!-- What each of a server's tools may do. -->
<script lang="ts" module>
  /** One choice for every server. */
  let grouped = $state(false);
</script>

<script lang="ts">
  import BookOpen from "@lucide/svelte/icons/book-open";
  import Eye from "@lucide/svelte/icons/eye";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import ListTree from "@lucide/svelte/icons/list-tree";
  import SearchX from "@lucide/svelte/icons/search-x";
  import Undo from "@lucide/svelte/icons/undo-2";
  import { untrack, type Snippet } from "svelte";
  import { SvelteSet } from "svelte/reactivity";
  import type { Call } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import Search from "../components/Search.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import Builder, { type Start } from "../rules/Builder.svelte";
  import { BUILTIN, clientName } from "../text/format";
  import Control from "./Control.svelte";
  import { Editor } from "./editor.svelte";
  import GroupRow from "./GroupRow.svelte";
  import { lines } from "./groups";
  import Lines from "./Lines.svelte";
  import Problems from "./Problems.svelte";
  import ReadyPolicies from "./ReadyPolicies.svelte";
  import { Rules } from "./rules.svelte";
  import Tally from "./Tally.svelte";
  import ToolRow from "./ToolRow.svelte";

  const METER_MS = 2000;
  const LONGEST_WAIT_MS = 3_600_000;

  /** `tool` is shown open, and `from` starts a condition for it from that call. `unlisted` stands in for no tools. */
  type Props = { server: string; tool?: string; from?: Call; unlisted?: Snippet };

  let { server, tool, from, unlisted }: Props = $props();
  const isBuiltin = untrack(() => server === BUILTIN);
  const wanted = untrack(() => tool ?? from?.tool);
  const opened = new SvelteSet(wanted ? [wanted] : []);
  let building = $state.raw<Start | undefined>(untrack(() => from && { tool: from.tool, from }));
  let search = $state((!isBuiltin && wanted) || "");
  let browsing = $state(false);
  let list = $state<Lines>();

  const tools = new Live(["servers", "history", "approvals", "status"], () => call("servers.tools", { server }));
  const editor = new Editor(
    untrack(() => server),
    tools,
  );
  const rules = new Rules(untrack(() => server));
  const grants = new Live(["servers"], async () => (isBuiltin ? [] : call("grants.list", { server })));
  const exempt = $derived(grants.value?.filter(({ policy }) => policy !== server) ?? []);
  const built = $derived(building && tools.value?.tools.find(({ name }) => name === building?.tool));
  const found = $derived.by(() => {
    const words = search.toLowerCase().split(/\s+/);
    const all = tools.value?.tools ?? [];
    return all.filter((tool) => words.every((word) => `${tool.name} ${tool.description}`.toLowerCase().includes(word)));
  });

  // Limits refill and passes end as time goes by, which no event announces.
  $effect(() => {
    const all = tools.value?.tools ?? [];
    const ends = all.flatMap(({ words }) => words.flatMap(({ until }) => (until ? until - Date.now() : [])));
    const wait = all.some((tool) => tool.spent) ? 0 : Math.min(...ends);
    if (wait === Infinity) return;
    const timer = setTimeout(tools.reload, Math.min(Math.max(wait, METER_MS), LONGEST_WAIT_MS));
    return () => clearTimeout(timer);
  });

  $effect(() => {
    toast.undoEarlier = editor.changes.undo;
    return () => {
      if (toast.undoEarlier === editor.changes.undo) toast.undoEarlier = undefined;
    };
  });
</script>

<Loaded live={tools} what="the tools">
  {#snippet children(policy)}
    {#if policy.problems.length || policy.observing || exempt.length}
      <div class="notices">
        {#if policy.problems.length}<Problems path={policy.policy_path} problems={policy.problems}>
            {#snippet action()}<Button onclick={() => go({ screen: "server", server, tab: "policy" })}>
                Open the editor
              </Button>{/snippet}
          </Problems>{/if}
        {#if exempt.length}
          <Notice
            tone="hide"
            icon={KeyRound}
            text="These controls do not apply to {exempt
              .map(({ client, policy }) => `${clientName(client)} (policy ${policy})`)
              .join(', ')}. Edit a named policy under Policy."
          />
        {/if}
        {#if policy.observing}
          <Notice
            tone="ask"
            icon={Eye}
            title="This policy only observes"
            text="Its rules stop no call, and only mark it in the history."
          >
            {#snippet action()}<Button onclick={() => editor.enforce()}>Enforce</Button>{/snippet}
          </Notice>
        {/if}
      </div>
    {/if}
    <div class="toolbar">
      {#if isBuiltin}
        <p class="faint">
          Whatever you allow here, <button class="link" onclick={() => go({ screen: "protections" })}>
            Protections
          </button> still apply.
        </p>
      {:else}
        <Search label="Search tools" bind:value={search} ondown={() => list?.focusLine(0)} />
      {/if}
      <Tally tools={policy.tools} />
      <Button
        icon={Undo}
        label="Undo the last change"
        title={editor.changes.last ? `Undo “${editor.changes.last}”` : "Nothing to undo"}
        disabled={!editor.changes.last}
        onclick={editor.changes.undo}
      />
      {#if !isBuiltin}
        <Button icon={ListTree} onclick={() => (grouped = !grouped)}>{grouped ? "Ungroup" : "Group by risk"}</Button>
        <Button icon={BookOpen} onclick={() => (browsing = true)}>Ready policies</Button>
      {/if}
    </div>
    <div class="fill list">
      {#if found.length}
        <Lines bind:this={list} lines={lines(found, grouped && !isBuiltin)}>
          {#snippet children(line)}
            {#if "tool" in line}
              <ToolRow
                {server}
                tool={line.tool}
                revision={policy.revision}
                {editor}
                {rules}
                open={opened.has(line.tool.name)}
                ontoggle={() => opened.delete(line.tool.name) || opened.add(line.tool.name)}
                onbuild={(start) => (building = start)}
              />
            {:else}
              <GroupRow category={line.category} tools={line.tools} {editor} />
            {/if}
          {/snippet}
        </Lines>
      {:else if policy.tools.length}
        <Empty icon={SearchX} title="No tool matches" text="Names and descriptions are searched.">
          <Button onclick={() => (search = "")}>Clear the search</Button>
        </Empty>
      {:else}
        {@render unlisted?.()}
      {/if}
    </div>
    <div class="default">
      <div class="spacer">
        <strong>Tools without a rule</strong>
        <p class="faint small one-line">
          Those with a dashed outline{isBuiltin ? "" : ", and any that the server adds later"}.
        </p>
      </div>
      <Control
        label="What tools without a rule may do"
        kinds={["allow", "ask", "deny"] as const}
        value={policy.default}
        onchoose={(action) => editor.setDefault(action)}
      />
    </div>
  {/snippet}
</Loaded>

{#if building && built}
  <Builder tool={built} start={building} {editor} onclose={() => (building = undefined)} />
{/if}

{#if browsing}<ReadyPolicies
    tools={tools.value?.tools ?? []}
    onapply={(name) => editor.applyReady(name)}
    onclose={() => (browsing = false)}
  />{/if}

{#if editor.consent}
  <Dialog
    title="Convert this policy to JSON?"
    text="The controls edit only JSON policies. The converted one decides the same and keeps the comments, in a new layout. Undo brings the YAML back."
    onclose={() => editor.consent?.(false)}
  >
    {#snippet action()}<Button kind="primary" onclick={() => editor.consent?.(true)}>
        Convert and apply
      </Button>{/snippet}
  </Dialog>
{/if}

<style>
  .notices {
    display: grid;
    gap: 8px;
    padding: 12px var(--gutter) 0;
  }

  .list {
    overflow: hidden;
    border-top: 1px solid var(--line);
  }

  .default {
    display: flex;
    align-items: center;
    gap: 16px;
    padding: 11px 37px 11px var(--gutter);
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
