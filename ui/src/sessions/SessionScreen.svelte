<!-- One run of an agent: its calls, the files that it changed, the hosts that it reached and what was stopped. -->
<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";
  import Ban from "@lucide/svelte/icons/ban";
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import Footprints from "@lucide/svelte/icons/footprints";
  import Globe from "@lucide/svelte/icons/globe";
  import Hand from "@lucide/svelte/icons/hand";
  import Search from "@lucide/svelte/icons/search";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import { untrack } from "svelte";
  import type { Server, SessionDetail } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import { go } from "../frame/route.svelte";
  import Calls from "../history/Calls.svelte";
  import { summary } from "../history/naming";
  import { count, minutes, moment } from "../text/format";
  import Changes from "../undo/Changes.svelte";
  import Hosts from "./Hosts.svelte";
  import Parts, { type Part } from "./Parts.svelte";
  import { serversOf, title } from "./words";

  type Name = "calls" | "files" | "hosts" | "stopped";

  /** `opened` is the call to show at first. */
  let props: { id: string; opened?: number; servers: Server[] } = $props();
  const id = untrack(() => props.id);
  const all = { session: id };
  const stopped = { session: id, ran: false };
  let part = $state<Name>("calls");
  let selected = $state(untrack(() => props.opened));
  const detail = new Live(["history", "approvals"], () => call("sessions.get", { id }));
  const refusals = new Live(["history"], () => call("history.list", { ...stopped, limit: 1 }));
  const of = { kind: "session", id } as const;
  const changes = new Live(["history"], () => call("undo.changes", { of }));
  const changers = $derived(new Set(changes.value?.calls));
  const session = $derived(detail.value?.session);
  const subtitle = $derived.by(() => {
    if (!session) return "";
    const { project, started, latest } = session;
    return [moment(started), minutes(latest - started), project && link.shorten(project), id.slice(0, 8)]
      .filter(Boolean)
      .join(" · ");
  });

  function parts({ session, hosts }: SessionDetail): Record<Name, Part> {
    const reached = hosts.filter(({ reached }) => reached).map(({ host }) => host);
    const refusal = refusals.value?.[0];
    return {
      calls: { label: "Calls", figure: session.calls, text: serversOf(session), icon: Footprints },
      files: { label: "Files changed", figure: changes.value?.total, text: filesText(), icon: FileDiff },
      hosts: { label: "Hosts reached", figure: reached.length, text: reached.join(", ") || "None", icon: Globe },
      stopped: {
        label: "Stopped",
        figure: session.stopped,
        text: refusal ? summary(refusal) : "Nothing",
        icon: Ban,
        tone: session.stopped ? "deny" : undefined,
      },
    };
  }

  function filesText(): string {
    if (!changes.value) return changes.failure ? "Could not look" : "Looking…";
    const { files, can_undo, notes } = changes.value;
    if (!files.length) return notes.length ? "Some may be missing" : "None";
    return can_undo ? "Review or undo" : files.every(({ is_undone }) => is_undone) ? "All undone" : "Cannot be undone";
  }

  function show(chosen: Name, call?: number) {
    part = chosen;
    selected = call;
  }
</script>

<Header title={session ? title(session) : "Session"} {subtitle}>
  <Button icon={ArrowLeft} onclick={() => go({ screen: "history", view: "sessions" })}>All sessions</Button>
  <Button icon={Search} onclick={() => go({ screen: "history", filters: all })}>Search or export</Button>
</Header>

<Loaded live={detail} what="the session">
  {#snippet children(loaded)}
    {const { waiting, pruned } = $derived(loaded.session)}
    {#if waiting}
      <div class="notice">
        <Notice
          tone="ask"
          icon={Hand}
          title="{count(waiting, 'call')} {waiting === 1 ? 'waits' : 'wait'} for your answer"
        >
          {#snippet action()}<Button onclick={() => go({ screen: "approvals" })}>Answer</Button>{/snippet}
        </Notice>
      </div>
    {/if}
    {#if pruned}
      <p class="notice faint small">
        Retention has removed {count(pruned, "more call")} of this run, which these figures leave out.
      </p>
    {/if}
    <Parts parts={parts(loaded)} bind:value={() => part, show}>
      {#if part === "files"}
        <div class="sheets files"><Changes {of} /></div>
      {:else if part === "hosts"}
        <Hosts hosts={loaded.hosts} onopen={(call) => show("calls", call)} />
      {:else}
        <Calls
          filters={part === "stopped" ? stopped : all}
          servers={props.servers}
          timeline
          {changers}
          bind:selected
          onconnection={(connection) => go({ screen: "history", filters: { connection } })}
        >
          {#snippet empty()}
            <Empty
              icon={ShieldCheck}
              title="Nothing was stopped"
              text="No rule, limit or answer of yours has refused a call of this run."
            />
          {/snippet}
        </Calls>
      {/if}
    </Parts>
  {/snippet}
</Loaded>

<style>
  .notice {
    padding: 0 var(--gutter) 10px;
  }

  .files {
    padding-top: 16px;
    border-top: 1px solid var(--line);
  }
</style>
