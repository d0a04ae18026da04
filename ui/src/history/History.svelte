<script lang="ts" module>
  import type { Filters } from "../frame/route.svelte";

  /** What the user last searched and filtered by. A link to some calls brings its own filters. */
  let remembered: Filters = {};
</script>

<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import X from "@lucide/svelte/icons/x";
  import { untrack } from "svelte";
  import type { Server, Verified } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Notice from "../components/Notice.svelte";
  import Search from "../components/Search.svelte";
  import { toast } from "../components/toast.svelte";
  import { route } from "../frame/route.svelte";
  import { count } from "../text/format";
  import CallDetail from "./CallDetail.svelte";
  import CallList from "./CallList.svelte";
  import Export from "./Export.svelte";
  import FilterBar from "./FilterBar.svelte";
  import Matches from "./Matches.svelte";

  const TYPING_MS = 150;

  let { servers, initial }: { servers: Server[]; initial?: Filters } = $props();
  const at = route();
  const opened = at.screen === "history" ? at.call : undefined;
  const first = untrack(() => initial) ?? (opened === undefined ? remembered : {});
  let filters = $state.raw(first);
  let typed = $state(first.search ?? "");
  let selected = $state(opened);
  let list = $state<CallList>();
  let exporting = $state(false);
  let verifying = $state(false);
  let verified = $state.raw<Verified>();
  const filtered = $derived(Object.values(filters).some((value) => value !== undefined));

  $effect(() => {
    const search = typed.trim() || undefined;
    if (search === filters.search) return;
    // At once, since the user may leave before the search is made.
    remembered = { ...filters, search };
    const timer = setTimeout(() => filter({ search }), TYPING_MS);
    return () => clearTimeout(timer);
  });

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

<Header title="History" subtitle="Every call, as it happens.">
  <Search label="Search every call" bind:value={typed} />
  <Button icon={ShieldCheck} busy={verifying} title="Check that no record was altered" onclick={verify}>Verify</Button>
  <Button icon={Download} onclick={() => (exporting = true)}>Export</Button>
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

<FilterBar {filters} onchange={filter} onclear={filtered ? clear : undefined} />
{#key filters}<Matches {filters} {filtered} onname={chooseName} />{/key}

<!-- svelte-ignore a11y_no_static_element_interactions (it takes the keys of the controls inside it) -->
<div class="panes" onkeydown={({ key }) => key === "Escape" && (selected = undefined)}>
  {#key filters}<CallList bind:this={list} {filters} onclear={filtered ? clear : undefined} bind:selected />{/key}
  {#if selected !== undefined}
    <section aria-label="The chosen call">
      {#key selected}
        <CallDetail
          id={selected}
          {servers}
          onconnection={(connection) => ([filters, typed] = [{ connection }, ""])}
          onforgotten={(call) => list?.replace(call)}
          onclose={() => (selected = undefined)}
        />
      {/key}
    </section>
  {/if}
</div>

{#if exporting}<Export {filters} {filtered} onclose={() => (exporting = false)} />{/if}

<style>
  .verified {
    padding: 0 var(--gutter) 12px;
  }

  .panes {
    display: flex;
    flex: 1;
    min-height: 0;
    border-top: 1px solid var(--line);
  }

  section {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(330px, 38%, 460px);
    border-left: 1px solid var(--line);
  }
</style>
