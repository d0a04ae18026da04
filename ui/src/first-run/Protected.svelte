<!-- After Protect: which clients to restart, and the proof that their calls arrive. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Clock from "@lucide/svelte/icons/clock";
  import Plug from "@lucide/svelte/icons/plug";
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import type { FileChange } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import { changedEntries, hookedClients, notesOf, troubled } from "../clients/changes";
  import Changes from "../clients/Changes.svelte";
  import Monogram from "../clients/Monogram.svelte";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { go } from "../frame/route.svelte";
  import Login from "../settings/Login.svelte";
  import { count } from "../text/format";

  let { changes, since }: { changes: FileChange[]; since: number } = $props();

  const clients = $derived([
    ...new Map(
      changes.filter(({ changed, hooks }) => hooks || changed.length).map((file) => [file.client, file]),
    ).values(),
  ]);
  const entries = $derived(changedEntries(changes));
  const hooked = $derived(hookedClients(changes).length);
  const guarded = $derived(entries ? count(entries, "server") : count(hooked, "client"));
  const left = $derived(troubled(changes));

  const connections = new Live(["status", "servers", "clients"], () => call("connections.list", {}));
  const hooks = new Live(["clients"], () => call("clients.hooks", {}));
  const calls = new Live(["history"], () =>
    Promise.all(clients.map(({ client }) => call("history.list", { client, since, after: 0, limit: 1 }))),
  );
</script>

<Header
  title={clients.length ? `${guarded} behind the booth` : "Nothing could be protected"}
  subtitle={clients.length
    ? "One step is left: a client reads its settings when it starts."
    : "Mend what is named below, then try again under Clients."}
/>

<div class="sheets">
  {#if clients.length}
    <section>
      <h2>Restart your clients</h2>
      <div class="sheet" role="status">
        {#each clients as { client, client_name, restart }, index (client)}
          {const first = $derived(calls.value?.[index]?.[0])}
          <div class="sheet-row">
            <Monogram name={client_name} />
            <div class="spacer">
              <strong><Text text={client_name} /></strong>
              <p class="faint small wrap">
                {#if first}<code><Text text="{first.server} · {first.tool}" /></code>{:else}<Message
                    text={restart ?? ""}
                  />{/if}
              </p>
            </div>
            {#if hooks.value?.hooks.some((own) => own.client === client && own.state === "waiting_for_trust")}
              <Badge tone="ask" icon={Clock} label="Waiting for your trust" />
            {:else if first}
              <Badge tone="allow" icon={Check} label="First call seen" />
            {:else if connections.value?.some((connection) => connection.client === client)}
              <Badge icon={Plug} label="Connected, no call yet" />
            {:else}
              <Badge tone="ask" icon={RotateCw} label="Waiting for its restart" />
            {/if}
          </div>
        {/each}
      </div>
    </section>
  {/if}
  {#each notesOf(changes) as text, index (index)}<Notice tone="ask" {text} />{/each}
  {#if left.length}
    <section>
      <h2>Not protected</h2>
      <Changes changes={left} />
    </section>
  {/if}
  <section>
    <h2>Worth turning on</h2>
    <div class="sheet"><Login /></div>
  </section>
</div>

<footer class="sheets-end">
  <p class="faint small spacer">
    {hooked
      ? "Clients shows whether each one's hooks are active."
      : "Without hooks, a client's own shell and editing tools are not checked."}
  </p>
  <Button
    kind="primary"
    onclick={() => go({ screen: clients.length ? "overview" : "clients" })}
    {@attach (button) => button.focus()}
  >
    Done
  </Button>
</footer>

<style>
  section {
    display: grid;
    gap: 8px;
  }

  h2 {
    font-size: var(--text-body);
  }
</style>
