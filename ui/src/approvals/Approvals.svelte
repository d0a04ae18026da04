<script lang="ts">
  import Ticket from "@lucide/svelte/icons/ticket";
  import { untrack } from "svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { route } from "../frame/route.svelte";
  import Digest from "./Digest.svelte";
  import GivePass from "./GivePass.svelte";
  import Passes from "./Passes.svelte";
  import Waiting from "./Waiting.svelte";

  /** No event says that a pass has run out, and a digest grows while the user is away. */
  const REFRESH_MS = 5000;

  const servers = new Live(["servers"], () => call("servers.list", {}));
  const live = new Live(["approvals", "status"], async () => {
    const [questions, edits, commands, passes, digest] = await Promise.all([
      call("approvals.list", {}),
      call("lock.changes", {}),
      call("lock.requests", {}),
      call("passes.list", {}),
      call("away.digest", {}),
    ]);
    // Once, on arrival: a new question must not take the screen from under the user's pointer.
    const pressing = edits.length || commands.length || questions.some(({ waiting }) => waiting);
    chosen ??= digest?.until && !pressing ? "away" : "waiting";
    return { questions, edits, commands, passes, digest };
  });
  let chosen = $state<string>();
  let giving = $state(false);

  // A banner can send the user here while this screen already shows.
  $effect(() => {
    route();
    chosen = undefined;
    untrack(live.reload);
  });

  $effect(() => {
    if (chosen === "waiting") return;
    const timer = setInterval(live.reload, REFRESH_MS);
    return () => clearInterval(timer);
  });

  const counted = (name: string, number: number) => (number ? `${name} (${number})` : name);
</script>

<Header title="Approvals" subtitle="What waits for you, and what you have allowed.">
  <Button icon={Ticket} disabled={!servers.value?.length} onclick={() => (giving = true)}>Give a pass</Button>
</Header>

<Loaded {live} what="the approvals">
  {#snippet children({ questions, edits, commands, passes, digest })}
    {const tabs: Record<string, string> = $derived({
      waiting: counted("Questions", questions.length + edits.length + commands.length),
      passes: counted("Passes", passes.length),
      ...(digest && { away: "While you were away" }),
    })}
    {const tab = $derived(chosen && chosen in tabs ? chosen : "waiting")}
    <Tabs label="Approvals" {tabs} bind:value={() => tab, (tab) => (chosen = tab)} inset>
      {#if tab === "passes"}
        <Passes {passes} />
      {:else if tab === "away" && digest}
        <Digest {digest} />
      {:else}
        <Waiting {questions} {edits} {commands} />
      {/if}
    </Tabs>
  {/snippet}
</Loaded>

{#if giving}
  <GivePass servers={servers.value ?? []} ongiven={() => (chosen = "passes")} onclose={() => (giving = false)} />
{/if}
