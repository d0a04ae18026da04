<!-- One waiting call, as the prompt and the Approvals screen both show it. -->
<script lang="ts">
  import Hand from "@lucide/svelte/icons/hand";
  import type { Snippet } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Approval } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call } from "../api/shell";
  import Arguments from "../components/Arguments.svelte";
  import LongText from "../components/LongText.svelte";
  import Notice from "../components/Notice.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { clientName } from "../text/format";
  import Answer from "./Answer.svelte";
  import Countdown from "./Countdown.svelte";

  const VERBS: Record<string, string> = {
    "tools/call": "use",
    "resources/read": "read",
    "prompts/get": "get the prompt",
  };

  let { approval, children }: { approval: Approval; children?: Snippet } = $props();
  let answered = $state(false);
  const answering = new Action();
  // Sampling goes the other way: the server asks for the client's model.
  const sampling = $derived(approval.method.startsWith("sampling/"));

  async function answer(allow: boolean) {
    await call("approvals.answer", { id: approval.id, allow });
    answered = true;
  }
</script>

<article class="fill" aria-label="Waiting call">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div class="body" role="region" aria-label="The call" tabindex="0">
    <header>
      <span class="glyph"><Hand size={18} /></span>
      <div>
        <h2>
          {#if sampling}
            <Text text={approval.server} /> wants to use the model of <Text text={clientName(approval.client)} />
          {:else}
            <Text text={clientName(approval.client)} /> wants to {VERBS[approval.method] ?? "send"}
            <code><Text text={approval.tool} /></code>
          {/if}
        </h2>
        <p class="faint">
          On <Text text={approval.server} />{#if approval.project}, in <Text
              text={link.shorten(approval.project)}
            />{/if}
        </p>
      </div>
    </header>
    {#if approval.waiting === 0}
      <p>The call has stopped waiting. If you allow it, it runs once when the agent tries again.</p>
    {:else if approval.waiting > 1}
      <p>{approval.waiting} identical calls wait. Allow runs one, and Deny refuses them all.</p>
    {/if}
    <Arguments json={approval.arguments} />
    <dl class="small">
      {#if approval.reasons.length}
        <dt class="faint">Asked because</dt>
        <dd>
          {#each approval.reasons as reason, index (index)}<p><Message text={reason} /></p>{/each}
        </dd>
      {/if}
      {#if approval.description}
        <dt class="faint">The server says</dt>
        <dd class="faint"><LongText text={approval.description} /></dd>
      {/if}
    </dl>
  </div>
  {#if answering.failure}
    <div class="failure"><Notice title="Your answer did not count" text={answering.failure.message} /></div>
  {/if}
  <footer>
    <Countdown from={approval.time} until={approval.expires} />
    <div class="spacer">{@render children?.()}</div>
    {#key approval.arguments + approval.reasons.join()}
      <Answer disabled={answered || answering.busy} onanswer={(allow) => answering.run(() => answer(allow))} />
    {/key}
  </footer>
</article>

<style>
  .body {
    display: grid;
    flex: 1;
    align-content: start;
    gap: 14px;
    padding: 18px 18px 14px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  header {
    display: flex;
    gap: 12px;
  }

  .glyph {
    display: grid;
    flex: none;
    width: 40px;
    height: 40px;
    border-radius: 10px;
    background: var(--ask-wash);
    color: var(--ask);
    place-items: center;
  }

  h2 code {
    font-size: 14px;
    font-weight: 700;
  }

  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 6px 14px;
  }

  .failure {
    padding: 8px 18px;
  }

  footer {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 12px 18px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
