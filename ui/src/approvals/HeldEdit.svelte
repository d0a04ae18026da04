<!-- An edit of a policy that the lock holds back. Make it anew for each, which restarts the buttons' guard. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Undo from "@lucide/svelte/icons/undo-2";
  import { Action } from "../api/action.svelte";
  import type { HeldChange } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call } from "../api/shell";
  import Diff from "../components/Diff.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import Guarded from "./Guarded.svelte";

  let { change }: { change: HeldChange } = $props();
  const answering = new Action();

  function answer(accept: boolean) {
    const { policy, hash } = change;
    void answering.run(async () => {
      const { kept } = await call("lock.answer", { policy, hash, accept });
      toast.show({
        text: accept ? "The edit is in force" : `The edit was discarded. A copy is in \`${link.shorten(kept ?? "")}\`.`,
      });
    });
  }
</script>

<article class="fill" aria-label="Held edit">
  <div class="body fill">
    <div>
      <h2 class="wrap">An edit may loosen the policy of <Text text={change.policy} /></h2>
      <p class="faint">It came from outside this app, perhaps from an agent.</p>
    </div>
    <Diff text={change.diff} label="The edit" />
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div class="reasons small" role="region" aria-label="Why it is held" tabindex="0">
      <span class="faint">Held because</span>
      <ul>
        {#each change.reasons as reason, index (index)}<li class="wrap"><Message text={reason} /></li>{/each}
      </ul>
    </div>
    {#if answering.failure}<Notice title="Your answer did not count" text={answering.failure.message} />{/if}
  </div>
  <footer>
    <p class="faint small spacer">The policy before it stays in force.</p>
    <Guarded icon={Undo} disabled={answering.busy} onpress={() => answer(false)}>Discard</Guarded>
    <Guarded verb="accept" kind="primary" icon={Check} disabled={answering.busy} onpress={() => answer(true)}>
      Accept
    </Guarded>
  </footer>
</article>

<style>
  .body {
    gap: 11px;
    padding: 15px 18px 12px;
    overflow-y: auto;
  }

  .body > :global(.diff) {
    min-height: 96px;
  }

  h2 {
    font-size: 16px;
  }

  .reasons {
    display: grid;
    flex: none;
    grid-template-columns: auto 1fr;
    gap: 12px;
    max-height: 104px;
    overflow-y: auto;
  }

  footer {
    --control: 32px;
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 11px 18px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
