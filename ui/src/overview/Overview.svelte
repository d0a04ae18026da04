<script lang="ts" module>
  import { RANGES } from "./series";

  /** Kept while the user looks at a figure's calls. */
  let range = $state<keyof typeof RANGES>("Last 24 hours");
</script>

<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Hand from "@lucide/svelte/icons/hand";
  import ShieldAlert from "@lucide/svelte/icons/shield-alert";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import type { Server, Status } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Select from "../components/Select.svelte";
  import { go } from "../frame/route.svelte";
  import { STOPPED } from "../history/filters";
  import { count } from "../text/format";
  import Activity from "./Activity.svelte";
  import Lists from "./Lists.svelte";
  import { total } from "./series";
  import Tile from "./Tile.svelte";

  /** Without any event, time moves on and limits refill. */
  const REFRESH_MS = 15_000;

  let { servers, status }: { servers: Server[]; status?: Status } = $props();
  const live = new Live(["history", "servers"], () => call("history.overview", RANGES[range]()));
  const clients = new Live(["clients", "servers"], () => call("clients.list", { selection: {} }));

  $effect(() => {
    const timer = setInterval(live.reload, REFRESH_MS);
    return () => clearInterval(timer);
  });

  const direct = $derived(
    clients.value?.files.flatMap(({ entries }) => entries.filter((entry) => !entry.protected && !entry.disabled)),
  );
  /** A restored server stays registered, with its policy, but nothing of it is protected. */
  const guarded = $derived.by(() => {
    const entries = clients.value?.files.flatMap(({ entries }) => entries) ?? [];
    return servers.filter(
      ({ name, connections }) =>
        connections ||
        entries.some((entry) => entry.protected && entry.server === name) ||
        !direct?.some((entry) => entry.name === name),
    );
  });
  const unread = $derived(clients.value?.files.filter(({ problem }) => problem).length ?? 0);
  const exposure = $derived.by(() => {
    if (!direct) return clients.failure ? "Could not look" : "Looking…";
    if (direct.length) return [...new Set(direct.map(({ name }) => name))].join(", ");
    return unread ? `${count(unread, "file")} could not be read` : "None found";
  });
  const waiting = $derived(status && status.waiting + status.held_changes);
  const awaited = $derived.by(() => {
    const parts = [
      status?.waiting && count(status.waiting, "question"),
      status?.held_changes && count(status.held_changes, "edit"),
    ];
    return parts.filter(Boolean).join(", ") || (status?.away ? "You are away" : "Nothing to answer");
  });
</script>

<Header title="Overview" subtitle="What is protected, and what your agents did.">
  <Select
    label="Time"
    value={range}
    options={(Object.keys(RANGES) as (typeof range)[]).map((value) => ({ value, label: value }))}
    onchange={(value) => {
      range = value;
      live.reload();
    }}
  />
</Header>

<Loaded {live} what="the overview">
  {#snippet children(overview)}
    {const since = $derived(overview.periods[0]?.time ?? 0)}
    {const tools = $derived(guarded.reduce((sum, { tools }) => sum + tools, 0))}
    <div class="page">
      <div class="tiles">
        <Tile
          label="Protected"
          figure={guarded.length}
          text={guarded.length
            ? `${guarded.length === 1 ? "server" : "servers"}, ${count(tools, "tool")}`
            : "Add a server"}
          icon={ShieldCheck}
          tone={guarded.length ? "allow" : undefined}
          onclick={() => go({ screen: "servers" })}
        />
        <Tile
          label="Unprotected"
          figure={direct?.length}
          text={exposure}
          icon={ShieldAlert}
          tone={direct?.length || unread ? "deny" : undefined}
          onclick={() => go({ screen: "clients" })}
        />
        <Tile
          label="Waiting for you"
          figure={waiting}
          text={awaited}
          icon={Hand}
          tone={waiting ? "ask" : undefined}
          onclick={() => go({ screen: "approvals" })}
        />
        <Tile
          label="Stopped"
          figure={overview.stopped}
          text="of {count(total(overview.total), 'call')}"
          icon={Ban}
          onclick={() => go({ screen: "history", filters: { decision: STOPPED, since } })}
        />
      </div>
      <Activity {overview} {since} fresh={status?.servers === 0} />
      <Lists {overview} {since} />
    </div>
  {/snippet}
</Loaded>

<style>
  .page {
    display: grid;
    grid-auto-rows: max-content;
    gap: 12px;
    /* The scrollbar's room comes out of the margin, so the cards line up with the header whether or not it shows. */
    padding: 4px calc(var(--gutter) - 10px) var(--gutter) var(--gutter);
    overflow-y: scroll;
  }

  .tiles {
    display: grid;
    grid-template-columns: repeat(4, 1fr);
    gap: 12px;
  }
</style>
