<!-- One question, as the prompt and the Approvals screen both show it. Make it anew for each. -->
<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Check from "@lucide/svelte/icons/check";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import { untrack, type Snippet } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Approval, Hazard, Lasts } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call } from "../api/shell";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Risk from "../components/Risk.svelte";
  import Text from "../components/Text.svelte";
  import { clientName, serverName } from "../text/format";
  import Outlook from "../undo/Outlook.svelte";
  import Countdown from "./Countdown.svelte";
  import Evidence from "./Evidence.svelte";
  import Guarded from "./Guarded.svelte";
  import Related from "./Related.svelte";
  import Remember from "./Remember.svelte";
  import { isSampling } from "./request";

  type Props = {
    approval: Approval;
    /** Opens an earlier call that a reason speaks of, where the window can. */
    onrelated?: (id: number) => void;
    children?: Snippet;
  };

  /** These do the most harm, and are red. The others are amber. */
  const GRAVE: Hazard[] = ["wipe_data", "lose_work", "secret_file", "rewrite_remote", "infrastructure"];

  let { approval, onrelated, children }: Props = $props();
  let scope = $state(untrack(() => approval.scopes[0]?.id ?? ""));
  let lasts = $state<Lasts | "once">("once");
  let note = $state("");
  let answered = $state(false);
  const answering = new Action();
  const noteId = $props.id();

  const { waiting, preview, changes, hazards } = $derived(approval);
  const warning = $derived(hazards.length ? approval.reasons[0] : undefined);
  const reasons = $derived(approval.reasons.slice(warning ? 1 : 0));
  const tone = $derived(hazards.some((hazard) => GRAVE.includes(hazard)) ? "deny" : "ask");
  /** A resource's URI leads the evidence, where it has room. */
  const subject = $derived(approval.method.startsWith("resources/") ? approval.method : approval.tool);
  /** A guard explains itself, at a length that needs the whole width. */
  const wide = $derived(reasons.join().length > 160);
  /** When any of this changes, the buttons wait again. */
  const content = $derived(
    JSON.stringify([approval.id, waiting, approval.arguments, preview, approval.undo, changes, warning, reasons]),
  );

  function barred(offered: Lasts[]): boolean {
    return answered || answering.busy || (lasts !== "once" && !offered.includes(lasts));
  }

  function answer(allow: boolean, all = false) {
    void answering.run(async () => {
      const remember = lasts === "once" ? undefined : { scope, lasts };
      await call("approvals.answer", { id: approval.id, allow, all, note: allow ? undefined : note, remember });
      answered = true;
    });
  }
</script>

<article class="fill" aria-label="Question" style:--hazard="var(--{tone})">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div class={["title", { warning }]} data-tone={warning && tone} role="region" aria-label="Who asks" tabindex="0">
    {#if warning}
      <h2><TriangleAlert size={17} strokeWidth={2.4} /><Text text={warning} /></h2>
    {:else if isSampling(approval)}
      <h2><Text text={approval.server} /> wants to use the model of <Text text={clientName(approval.client)} /></h2>
    {:else}
      <h2><Text text={clientName(approval.client)} /> wants to <Text text={preview.headline} /></h2>
    {/if}
    {#if approval.category && !warning}<Risk category={approval.category} />{/if}
    <p class="faint">
      {#if warning}<Text text={clientName(approval.client)} /> ·{/if}
      <Text text={serverName(approval.server)} /> · <code><Text text={subject} /></code>
      {#if approval.project}· in&nbsp;<Text text={link.shorten(approval.project)} />{/if}
    </p>
  </div>

  {#if preview.places.length}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <div class="places small" role="region" aria-label="Where it acts" tabindex="0">
      {#each preview.places as { name, value }, index (index)}
        <p><span class="faint">{name}</span> <strong><Text text={value} /></strong></p>
      {/each}
    </div>
  {/if}

  <Evidence {approval} />
  {#if approval.undo}<Outlook undo={approval.undo} />{/if}

  <dl class="small">
    {#if reasons.length || approval.related.length}
      <dt class={wide ? "unseen" : "faint"}>{warning ? "Also" : "Asked because"}</dt>
      <dd class={{ wide }}>
        <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
        <div class="reasons" role="region" aria-label="Why you are asked" tabindex="0">
          {#each reasons as reason, index (index)}<p><Message text={reason} /></p>{/each}
        </div>
        {#if approval.related.length}<Related calls={approval.related} onopen={onrelated} />{/if}
      </dd>
    {/if}
    {#if approval.scopes.length}
      <dt class="faint control">Remember</dt>
      <dd><Remember {approval} bind:scope bind:lasts /></dd>
    {/if}
    <dt class="faint control"><label for={noteId}>Note to the {isSampling(approval) ? "server" : "agent"}</label></dt>
    <dd><input id={noteId} name="note" maxlength="2000" placeholder="Sent if you deny" bind:value={note} /></dd>
  </dl>

  {#if answering.failure}
    <div class="failure"><Notice title="Your answer did not count" text={answering.failure.message} /></div>
  {/if}

  <footer>
    {#if waiting !== 1}
      <div class="shared small">
        <p class="spacer">
          {#if waiting === 0}
            <strong>The call has stopped waiting.</strong> Your answer serves one identical retry.
          {:else if changes.length}
            <strong>{waiting} calls wait</strong> for this answer.
          {:else}
            <strong>{waiting} identical calls wait.</strong>
            {lasts === "once" ? "Allow runs one; Deny refuses all." : "A remembered answer settles them all."}
          {/if}
        </p>
        {#if waiting && !changes.length}
          {#key content}
            <Guarded verb="allow all" disabled={barred(approval.allow_lasts)} onpress={() => answer(true, true)}>
              Allow all {waiting}
            </Guarded>
          {/key}
        {/if}
      </div>
    {/if}
    <div class="answers">
      <Countdown
        from={approval.time}
        until={approval.expires}
        late={!waiting}
        otherwise={waiting ? "the call is refused" : "the question goes"}
      />
      <div class="spacer">{@render children?.()}</div>
      {#key content}
        <Guarded icon={Ban} disabled={barred(approval.deny_lasts)} onpress={() => answer(false)}>Deny</Guarded>
        <Guarded
          verb="allow"
          kind="primary"
          icon={Check}
          disabled={barred(approval.allow_lasts)}
          onpress={() => answer(true)}
        >
          Allow
        </Guarded>
      {/key}
    </div>
  </footer>
</article>

<style>
  article {
    overflow-y: auto;
  }

  .title {
    display: grid;
    flex: none;
    grid-template-columns: 1fr auto;
    gap: 1px 12px;
    max-height: 88px;
    margin: 15px 18px 11px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  h2 {
    font-size: 16px;
    line-height: 21px;
  }

  .warning {
    max-height: 116px;
    margin: 0 0 10px;
    padding: 14px 18px 10px;
    background: var(--wash);
  }

  .warning h2 {
    display: flex;
    gap: 8px;
    color: var(--tone);
  }

  .warning h2 :global(svg) {
    flex: none;
    margin-top: 2px;
  }

  .places {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    gap: 0 14px;
    max-height: 54px;
    margin: -2px 18px 8px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  .title p {
    grid-column: 1 / -1;
  }

  dl {
    --control: 28px;
    display: grid;
    flex: none;
    grid-template-columns: auto 1fr;
    gap: 7px 12px;
    margin: 0 18px;
    padding: 10px 0 12px;
    border-top: 1px solid var(--line);
  }

  .wide {
    grid-column: 1 / -1;
  }

  .control {
    line-height: var(--control);
  }

  .reasons {
    max-height: 72px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  input {
    padding-block: 0;
  }

  .failure {
    padding: 0 18px 10px;
  }

  footer {
    display: grid;
    flex: none;
    gap: 8px;
    padding: 11px 18px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  .shared,
  .answers {
    --control: 32px;
    display: flex;
    align-items: center;
    gap: 8px;
  }

  .shared {
    --control: 26px;
  }
</style>
