<!-- The remembered answers, each with its time left. -->
<script lang="ts">
  import Ticket from "@lucide/svelte/icons/ticket";
  import type { Pass } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { CONTROLS } from "../components/tones";
  import { BUILTIN, clientName, date, serverName } from "../text/format";
  import { timeLeft } from "./clock";

  let { passes }: { passes: Pass[] } = $props();

  function revoke({ id }: Pass) {
    call("passes.revoke", { id }).then(() => toast.show({ text: "Revoked the pass" }), toast.fail);
  }
</script>

{#if passes.length}
  <ul aria-label="Passes">
    {#each passes as pass (pass.id)}
      <li>
        <span class="answer"><Badge {...CONTROLS[pass.allow ? "allow" : "deny"]} /></span>
        <div>
          <p class="scope">
            {#if pass.tool}<code><Text text={pass.tool} /></code>{/if}
            <Message text={pass.scope} />
          </p>
          <p class="faint small scope">
            <Text text={pass.client ? clientName(pass.client) : "Every client"} /> · <Text
              text={serverName(pass.server) || "any tool of any server"}
            />
            {#if pass.project}· in <Text text={link.shorten(pass.project)} />{/if}
          </p>
        </div>
        {#if pass.expires === null}
          <span class="faint">{pass.rule ? "Always, as a rule" : "Always"}</span>
        {:else}
          <span class="faint figures" title="Until {date(pass.expires)} at the latest">
            {pass.connection
              ? `Until the ${pass.server === BUILTIN ? "session" : "connection"} ends`
              : timeLeft(pass.expires)}
          </span>
        {/if}
        <Button onclick={() => revoke(pass)}>Revoke</Button>
      </li>
    {/each}
  </ul>
{:else}
  <Empty
    icon={Ticket}
    title="No passes"
    text="A pass answers one kind of call for you until its time is up. Choose how long to remember an answer, or give a pass before you go away."
  />
{/if}

<style>
  ul {
    overflow-y: auto;
  }

  li {
    display: grid;
    grid-template-columns: 62px 1fr auto auto;
    align-items: center;
    gap: 14px;
    padding: 11px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .answer {
    display: flex;
  }

  .scope {
    overflow-wrap: anywhere;
  }

  code {
    display: inline-block;
    margin-right: 4px;
    font-weight: 700;
  }
</style>
