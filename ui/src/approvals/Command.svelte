<!-- A command that waits under the lock. Make it anew for each, which restarts the buttons' guard. -->
<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Check from "@lucide/svelte/icons/check";
  import type { Snippet } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { LockRequest } from "../api/generated";
  import { call } from "../api/shell";
  import Diff from "../components/Diff.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import Countdown from "./Countdown.svelte";
  import Guarded from "./Guarded.svelte";

  let { command, children }: { command: LockRequest; children?: Snippet } = $props();
  const answering = new Action();

  function answer(confirm: boolean) {
    void answering.run(() => call("lock.confirm", { request: command.request, confirm }));
  }
</script>

<article class="fill" aria-label="Command">
  <header>
    <h2 class="wrap">A command wants to <Message text={command.headline} /></h2>
    <p class="faint">Confirm it only if you ran it yourself. An agent with a shell can run commands too.</p>
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div class="body fill" role="region" aria-label="What it would do" tabindex="0">
    {#if command.details.length}
      <dl>
        {#each command.details as [name, value], index (index)}
          <dt class="faint small"><Text text={name} /></dt>
          <dd class="code wrap"><Text text={value} lines /></dd>
        {/each}
      </dl>
    {/if}
    {#if command.change}
      <ul>
        {#each command.change.reasons as reason, index (index)}<li class="wrap"><Message text={reason} /></li>{/each}
      </ul>
      <Diff text={command.change.diff} label="The change" />
    {/if}
    {#if answering.failure}<Notice title="Your answer did not count" text={answering.failure.message} />{/if}
  </div>
  <footer>
    <Countdown from={command.time} until={command.expires} otherwise="the command fails" />
    <div class="spacer">{@render children?.()}</div>
    <Guarded icon={Ban} disabled={answering.busy} onpress={() => answer(false)}>Refuse</Guarded>
    <Guarded verb="confirm" kind="primary" icon={Check} disabled={answering.busy} onpress={() => answer(true)}>
      Confirm
    </Guarded>
  </footer>
</article>

<style>
  header {
    flex: none;
    padding: 15px 18px 11px;
  }

  h2 {
    font-size: 16px;
  }

  .body {
    gap: 11px;
    padding: 0 18px 12px;
    overflow-y: auto;
    outline-offset: -2px;
  }

  .body > :global(.diff) {
    min-height: 96px;
  }

  dl {
    display: grid;
    flex: none;
    grid-template-columns: auto 1fr;
    align-items: baseline;
    gap: 6px 14px;
    padding-top: 10px;
    border-top: 1px solid var(--line);
  }

  ul {
    flex: none;
  }

  dt::first-letter,
  li::first-letter {
    text-transform: uppercase;
  }

  footer {
    --control: 32px;
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    padding: 11px 18px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
