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
  import type { Coverage } from "../builtin/coverage";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import { go } from "../frame/route.svelte";
  import { count, serverName } from "../text/format";
  import Activity from "./Activity.svelte";
  import Lists from "./Lists.svelte";
  import { total } from "./series";
  import Tile from "./Tile.svelte";

  /** Without any event, time moves on and limits refill. */
  const REFRESH_MS = 15_000;

  let { servers, status, covered }: { servers: Server[]; status?: Status; covered?: Coverage } = $props();
  const live = new Live(["history", "servers"], () => call("history.overview", RANGES[range]()));
  const clients = new Live(["clients", "servers"], () => call("clients.list", { selection: {} }));
  // The list that its tile opens, which has the questions that stay open for a late answer too.
  const questions = new Live(["approvals"], async () => (await call("approvals.list", {})).length);

  $effect(() => {
    const timer = setInterval(live.reload, REFRESH_MS);
    return () => clearInterval(timer);
  });

  const direct = $derived(
    clients.value?.files.flatMap(({ entries }) => entries.filter((entry) => !entry.protected && !entry.disabled)),
  );
  /** A restored server stays registered, with its policy, but nothing of it is protected. */
  const guarded = $derived(servers.filter(({ bypassed_by }) => !bypassed_by.length));
  const unread = $derived(clients.value?.files.filter(({ problem }) => problem).length ?? 0);
  const exposure = $derived.by(() => {
    if (!direct) return clients.failure ? "Could not look" : "Looking…";
    if (direct.length) return [...new Set(direct.map(({ name }) => name))].join(", ");
    return unread ? `${count(unread, "file")} could not be read` : "None found";
  });
  const waiting = $derived(
    status && questions.value !== undefined ? questions.value + status.held_changes + status.lock_requests : undefined,
  );
  const awaited = $derived.by(() => {
    const parts = [
      questions.value && count(questions.value, "question"),
      status?.held_changes && count(status.held_changes, "edit"),
      status?.lock_requests && count(status.lock_requests, "command"),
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
    {const span = $derived({ since: overview.periods[0]?.time, until: overview.periods.at(-1)?.until })}
    {const tools = $derived(guarded.reduce((sum, { tools }) => sum + tools, 0))}
    <div class="page">
      <div class="tiles">
        <Tile
          label="Protected"
          figure={guarded.length}
          text={guarded.length
            ? `${guarded.length === 1 ? "server" : "servers"}, ${covered?.active.length ? "and built-in tools" : count(tools, "tool")}`
            : covered?.active.length
              ? "servers, but built-in tools are"
              : "Add a server"}
          icon={ShieldCheck}
          tone={guarded.length || covered?.active.length ? "allow" : undefined}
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
          onclick={() => go({ screen: "history", filters: { ...span, ran: false } })}
        />
      </div>
      {#if overview.observing.length}
        <Notice
          tone="ask"
          title="Only observed: {overview.observing.map(serverName).join(', ')}"
          text="Under a policy that only observes, calls run whatever its rules say. History shows what it would have stopped."
        />
      {/if}
      <Activity {overview} {span} fresh={status?.servers === 0} />
      <Lists {overview} {span} />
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
