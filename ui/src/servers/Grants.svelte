<!-- Each client's access to the server, and its token for the proxy URL. -->
<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import Plus from "@lucide/svelte/icons/plus";
  import type { Token } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { clientName, date, when } from "../text/format";
  import { visible } from "../text/visible";
  import AddGrant from "./AddGrant.svelte";
  import Confirm from "./Confirm.svelte";
  import NewToken from "./NewToken.svelte";

  const ABOUT = "For a client that cannot launch a command. Its calls pass the same checks.";

  let { server }: { server: string } = $props();
  let dialog = $state.raw<{ kind: "add" | "rotate" | "revoke"; client: string }>();
  let made = $state.raw<{ client: string; token: Token }>();
  const grants = new Live(["servers", "status"], () => call("grants.list", { server }));
  const onclose = () => (dialog = undefined);

  function show(client: string, token: Token) {
    made = { client, token };
    grants.reload();
  }

  async function rotate(client: string) {
    show(client, await call("grants.rotate", { server, client }));
  }

  async function revoke(client: string) {
    await call("grants.revoke", { server, client });
    if (made?.client === client) made = undefined;
    toast.show({ text: `Revoked the grant of ${clientName(client)}.` });
    grants.reload();
  }
</script>

{#snippet add()}
  <Button icon={Plus} onclick={() => (dialog = { kind: "add", client: "" })}>Add a grant</Button>
{/snippet}

<Loaded live={grants} what="the grants">
  {#snippet children(list)}
    {#if list.length || made}
      <div class="scroll">
        <div class="toolbar">
          <p class="faint spacer">{ABOUT}</p>
          {@render add()}
        </div>
        {#if made}{#key made}<NewToken {server} {...made} ondone={() => (made = undefined)} />{/key}{/if}
        {#each list as { client, policy, observes, created, url } (client)}
          <div class="grant" role="group" aria-label={visible(client)}>
            <div class="spacer">
              <p class="one-line">
                <strong><Text text={clientName(client)} /></strong>
                <span class="faint small" title={date(created)}>
                  <Text text={policy === server ? "This server's policy" : `Policy ${policy}`} /> · since {when(
                    created,
                  )}
                </span>
              </p>
              <p class={["faint one-line", url ? "code" : "small"]}>{url ?? "No token: it launches the server."}</p>
            </div>
            {#if observes}<Badge tone="ask" icon={Eye} label="Only observing" />{/if}
            {#if url}
              <CopyButton what="the URL" text={url} />
              <Button onclick={() => (dialog = { kind: "rotate", client })}>Rotate</Button>
            {:else}
              <Button onclick={() => (dialog = { kind: "add", client })}>Give a token</Button>
            {/if}
            <Button onclick={() => (dialog = { kind: "revoke", client })}>Revoke</Button>
          </div>
        {/each}
      </div>
    {:else}
      <Empty icon={KeyRound} title="Reach this server by URL" text={ABOUT}>{@render add()}</Empty>
    {/if}
  {/snippet}
</Loaded>

{#if dialog?.kind === "add"}
  <AddGrant {server} client={dialog.client} onmade={show} {onclose} />
{:else if dialog?.kind === "rotate"}
  <Confirm
    title="Replace the token of {clientName(dialog.client)}?"
    text="The old token stops working at once, and its connections end."
    verb="Rotate"
    work={rotate.bind(null, dialog.client)}
    {onclose}
  />
{:else if dialog}
  <Confirm
    title="Revoke the grant of {clientName(dialog.client)}?"
    text="Its token stops working, and what that opened ends. A client that launches the server needs no token, and goes on under the server's own policy."
    verb="Revoke"
    work={revoke.bind(null, dialog.client)}
    {onclose}
  />
{/if}

<style>
  .scroll {
    overflow-y: auto;
  }

  .grant {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 11px var(--gutter);
    border-top: 1px solid var(--line);
  }

  strong {
    margin-right: 6px;
  }
</style>
