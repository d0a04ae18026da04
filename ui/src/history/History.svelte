<script lang="ts" module>
  import type { Filters, HistoryView } from "../frame/route.svelte";

  /** What the user last searched and filtered by. A link to some calls brings its own filters. */
  let remembered: Filters = {};
  let lastView: HistoryView = "sessions";
</script>

<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import History from "@lucide/svelte/icons/history";
  import SearchX from "@lucide/svelte/icons/search-x";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import X from "@lucide/svelte/icons/x";
  import { untrack } from "svelte";
  import type { Server, Verified } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Header from "../components/Header.svelte";
  import Notice from "../components/Notice.svelte";
  import Search from "../components/Search.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { go, route } from "../frame/route.svelte";
  import Sessions from "../sessions/Sessions.svelte";
  import { count } from "../text/format";
  import Calls from "./Calls.svelte";
  import Export from "./Export.svelte";
  import FilterBar from "./FilterBar.svelte";
  import Matches from "./Matches.svelte";

  const TYPING_MS = 150;
  const VIEWS = { sessions: "Sessions", calls: "All calls" };

  let { servers, initial }: { servers: Server[]; initial?: Filters } = $props();
  const at = route();
  const opened = at.screen === "history" ? at.call : undefined;
  const first = untrack(() => initial) ?? (opened === undefined ? remembered : {});
  let filters = $state.raw(first);
  let typed = $state(first.search ?? "");
  let selected = $state(opened);
  const linked = untrack(() => initial) || opened !== undefined ? "calls" : undefined;
  let view = $state((at.screen === "history" && at.view) || linked || lastView);
  let exporting = $state(false);
  let verifying = $state(false);
  let verified = $state.raw<Verified>();
  const filtered = $derived(Object.values(filters).some((value) => value !== undefined));

  $effect(() => {
    const search = typed.trim() || undefined;
    if (search === filters.search) return;
    // At once, since the user may leave before the search is made.
    remembered = { ...filters, search };
    show("calls");
    const timer = setTimeout(() => filter({ search }), TYPING_MS);
    return () => clearTimeout(timer);
  });

  function show(chosen: HistoryView) {
    view = lastView = chosen;
  }

  function startExport() {
    // It takes the calls that the filters leave, so those must be in sight.
    show("calls");
    exporting = true;
  }

  function filter(change: Filters) {
    filters = remembered = { ...filters, ...change };
    selected = undefined;
  }

  function clear() {
    [filters, remembered, typed] = [{}, {}, ""];
  }

  function chooseName(name: Filters) {
    typed = "";
    filter({ ...name, search: undefined });
  }

  async function verify() {
    if (verifying) return;
    [verifying, verified] = [true, undefined];
    await call("history.verify", {}).then((reply) => (verified = reply), toast.fail);
    verifying = false;
  }
</script>

<Header title="History" subtitle="Every run of an agent, and every call as it happens.">
  <Search label="Search every call" bind:value={typed} />
  <Button icon={ShieldCheck} busy={verifying} title="Check that no record was altered" onclick={verify}>Verify</Button>
  <Button icon={Download} onclick={startExport}>Export</Button>
</Header>

{#if verified}
  <div class="verified">
    <Notice
      tone={verified.fault ? "deny" : "allow"}
      icon={verified.fault ? undefined : ShieldCheck}
      title={verified.fault ? "The history was altered" : `The history is intact: ${count(verified.events, "record")}`}
      text={verified.fault ?? `Note its last link elsewhere to tell later if it was rewritten: \`${verified.head}\``}
    >
      {#snippet action()}<Button kind="quiet" icon={X} label="Hide" onclick={() => (verified = undefined)} />{/snippet}
    </Notice>
  </div>
{/if}

<Tabs label="What to list" tabs={VIEWS} bind:value={() => view, show} inset>
  {#if view === "sessions"}
    <Sessions />
  {:else}
    <FilterBar {filters} onchange={filter} onclear={filtered ? clear : undefined} />
    {#key filters}<Matches {filters} {filtered} onname={chooseName} />{/key}
    <Calls {filters} {servers} bind:selected onconnection={(connection) => ([filters, typed] = [{ connection }, ""])}>
      {#snippet empty()}
        {#if filtered}
          <Empty icon={SearchX} title="No call matches" text="New calls that match will appear here.">
            <Button onclick={clear}>Clear the filters</Button>
          </Empty>
        {:else}
          <Empty
            icon={History}
            title="No calls yet"
            text="Protect a client, and each call that it makes appears here with what became of it."
          >
            <Button onclick={() => go({ screen: "clients" })}>Go to Clients</Button>
          </Empty>
        {/if}
      {/snippet}
    </Calls>
  {/if}
</Tabs>

{#if exporting}<Export {filters} {filtered} onclose={() => (exporting = false)} />{/if}

<style>
  .verified {
    padding: 0 var(--gutter) 12px;
  }
</style>
