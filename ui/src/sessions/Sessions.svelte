<!-- One row for each run of an agent. -->
<script lang="ts" module>
  /** Kept while the user looks into a session. */
  let filters = $state.raw<{ client?: string; project?: string }>({});
</script>

<script lang="ts">
  import Footprints from "@lucide/svelte/icons/footprints";
  import SearchX from "@lucide/svelte/icons/search-x";
  import { untrack } from "svelte";
  import type { Session } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Select from "../components/Select.svelte";
  import { go } from "../frame/route.svelte";
  import { clientName } from "../text/format";
  import { steady } from "./order";
  import SessionRow from "./SessionRow.svelte";

  const PAGE = 50;
  /** The gateway counts the files of no more sessions at once. */
  const MAX_COUNTED = 1000;
  const MENUS = [
    { field: "client", label: "Client", list: "clients", spell: clientName },
    { field: "project", label: "Project", list: "projects", spell: (path: string) => link.shorten(path) },
  ] as const;

  let pages = 1;
  const inOrder = steady();
  const live = new Live(["history", "approvals"], load);
  const values = new Live(["servers"], () => call("history.values", {}));

  /** By session. The list does not wait for it. */
  const files = new Live([], async () => {
    const sessions = live.value?.sessions.slice(0, MAX_COUNTED).map(({ id }) => id) ?? [];
    const counts = await call("undo.counts", { sessions });
    return new Map(sessions.map((id, index) => [id, counts[index]]));
  });

  $effect(() => {
    if (live.value) untrack(files.reload);
  });

  async function load() {
    const sessions: Session[] = [];
    for (let page = 0; page < pages && sessions.length === page * PAGE; page++) {
      sessions.push(...(await call("sessions.list", { ...filters, limit: PAGE, before: sessions.at(-1)?.last_call })));
    }
    return { sessions: inOrder(sessions), more: sessions.length === pages * PAGE };
  }

  function filter(chosen: typeof filters) {
    filters = chosen;
    pages = 1;
    live.reload();
  }

  function more() {
    pages++;
    live.reload();
  }

  function key(event: KeyboardEvent) {
    const rows = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
    const at = rows.indexOf(event.target as HTMLButtonElement);
    const steps: Record<string, number> = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 };
    const next = steps[event.key];
    if (next === undefined) return;
    event.preventDefault();
    rows[next]?.focus();
  }
</script>

<div class="toolbar" role="group" aria-label="Filters" onpointerenter={values.reload} onfocusin={values.reload}>
  {#each MENUS as { field, label, list, spell } (field)}
    {const names = $derived(new Set([...(values.value?.[list] ?? []), filters[field] ?? ""]))}
    <Select
      {label}
      value={filters[field] ?? ""}
      options={[
        { value: "", label: `All ${list}` },
        ...[...names].filter(Boolean).map((value) => ({ value, label: spell(value) })),
      ]}
      onchange={(value) => filter({ ...filters, [field]: value || undefined })}
    />
  {/each}
</div>

<div class="fill list">
  <Loaded {live} what="the sessions">
    {#snippet children(loaded)}
      {#if loaded.sessions.length}
        <!-- svelte-ignore a11y_no_noninteractive_element_interactions (it takes the keys of the rows inside it) -->
        <ul aria-label="Sessions, newest first" onkeydown={key}>
          {#each loaded.sessions as session (session.id)}
            <li><SessionRow {session} files={files.value?.get(session.id)} /></li>
          {/each}
          {#if loaded.more}<li class="more"><Button onclick={more}>Show older sessions</Button></li>{/if}
        </ul>
      {:else if filters.client || filters.project}
        <Empty icon={SearchX} title="No session matches" text="New sessions that match will appear here.">
          <Button onclick={() => filter({})}>Clear the filters</Button>
        </Empty>
      {:else}
        <Empty
          icon={Footprints}
          title="No sessions yet"
          text="Protect a client, and each of its runs appears here: what it did, which files it changed, and what was stopped."
        >
          <Button onclick={() => go({ screen: "clients" })}>Go to Clients</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</div>

<style>
  .toolbar {
    --control: 27px;
    gap: 6px;
    padding-block: 10px;
    color: var(--ink-soft);
    font-size: var(--text-small);
  }

  .list {
    border-top: 1px solid var(--line);
    container-type: inline-size;
  }

  ul {
    overflow-y: auto;
  }

  .more {
    padding: 14px;
    text-align: center;
  }
</style>
