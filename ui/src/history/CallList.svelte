<script lang="ts">
  import ArrowUp from "@lucide/svelte/icons/arrow-up";
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import { untrack, type Snippet } from "svelte";
  import { VList, type VListHandle } from "virtua/svelte";
  import type { Call } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import type { Filters } from "../frame/route.svelte";
  import { clientName, date, when } from "../text/format";
  import { look, would } from "./fates";
  import { Feed } from "./feed.svelte";
  import { gistOf, serverOf, toolOf } from "./naming";

  const ROW = 38;

  /** `timeline` is for one session's calls: each says why it was stopped, and none names its client. */
  type Props = { filters: Filters; timeline?: boolean; changers?: Set<number>; empty: Snippet; selected?: number };

  let { filters, timeline = false, changers, empty, selected = $bindable() }: Props = $props();
  let list = $state<VListHandle>();
  const feed = new Feed(untrack(() => filters));

  export const replace = (call: Call) => feed.replace(call);

  function scrolled(offset: number) {
    if (offset < ROW / 2) return feed.follow();
    feed.hold();
    if (list && offset + 2 * list.getViewportSize() > list.getScrollSize()) void feed.more();
  }

  function key(event: KeyboardEvent) {
    const page = Math.max(Math.floor((list?.getViewportSize() ?? 0) / ROW) - 1, 1);
    const opens = selected === undefined ? 1 : 0;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = ({ ...steps, Enter: opens, " ": opens } as Record<string, number>)[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const index = Math.min(
      Math.max(feed.calls.findIndex(({ id }) => id === selected) + step, 0),
      feed.calls.length - 1,
    );
    selected = feed.calls[index]?.id;
    list?.scrollToIndex(index, { align: "nearest" });
  }
</script>

<div class={["fill calls", { timeline }]}>
  <Loaded live={feed.newest} what="the history">
    {#if feed.incomplete}
      <div class="incomplete"><Notice title="This list is not complete" text={feed.incomplete} /></div>
    {/if}
    {#if feed.calls.length}
      <div class="row head faint small" aria-hidden="true">
        <span>Time</span><span>Decision</span><span>Call</span><span class="wide">Server</span>
        {#if !timeline}<span class="wide">Client</span>{/if}
      </div>
      <div class="fill">
        <VList
          bind:this={list}
          data={feed.calls}
          getKey={(call) => call.id}
          itemSize={ROW}
          style="overflow-y: scroll"
          role="listbox"
          aria-label="Calls, newest first"
          aria-activedescendant={selected === undefined ? undefined : `call-${selected}`}
          tabindex={0}
          onscroll={scrolled}
          onkeydown={key}
        >
          {#snippet children(call)}
            <!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the list takes the keys) -->
            <div
              class="row"
              id="call-{call.id}"
              role="option"
              aria-selected={call.id === selected}
              style:grid-template-rows="{ROW - 1}px"
              onclick={() => (selected = call.id)}
            >
              <time class="faint small figures" title={date(call.time)}>{when(call.time)}</time>
              <span class="decision"><Badge {...look(call)} /></span>
              <span class="call">
                <code class="tool one-line"><Text text={toolOf(call)} /></code>
                {#if call.unprotected !== null}<Badge tone="ask" icon={ShieldOff} label="Not protected" />{/if}
                {#if call.observed}<Badge label={would(call) ?? "Not enforced"} />{/if}
                {#if call.forgotten}<Badge label="Forgotten" />{/if}
                {#if call.outcome === "error"}<Badge label="Failed" />{/if}
                {#if !call.forgotten}<code class="gist faint one-line">
                    <Text text={gistOf(call)} />
                  </code>{/if}
                {#if changers?.has(call.id)}<FileDiff
                    size={14}
                    class="faint"
                    role="img"
                    aria-label="Changed files"
                  />{/if}
              </span>
              <span class="wide one-line"><Text text={serverOf(call)} /></span>
              {#if !timeline}
                <span class="wide one-line"><Text text={clientName(call.client)} /></span>
              {:else if call.message && call.decision !== "allowed"}
                <span class="why small one-line" data-tone={look(call).tone}>
                  <Message text={call.message.slice(0, 300)} />
                </span>
              {/if}
            </div>
          {/snippet}
        </VList>
      </div>
      {#if feed.behind}
        <div class="behind">
          <Button kind="primary" icon={ArrowUp} onclick={() => list?.scrollTo(0)}>New calls</Button>
        </div>
      {/if}
    {:else if !feed.incomplete}
      {@render empty()}
    {/if}
  </Loaded>
</div>

<style>
  .calls {
    position: relative;
    container-type: inline-size;
  }

  .incomplete {
    padding: 12px var(--gutter);
  }

  .row {
    display: grid;
    grid-template-columns: 58px 104px 1fr 14% 14%;
    align-items: center;
    gap: 0 10px;
    padding: 0 6px 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .timeline .row {
    grid-template-columns: 58px 104px 1fr 16%;
  }

  .why {
    grid-column: 3 / -1;
    margin: -8px 0 9px;
    color: var(--tone);
  }

  .head {
    flex: none;
    height: 30px;
    padding-right: 16px;
    background: var(--sunken);
    font-weight: 500;
  }

  [role="option"]:hover {
    background: var(--hover);
  }

  [role="option"][aria-selected="true"] {
    background: var(--hover);
    box-shadow: inset 2px 0 var(--ink);
  }

  .decision,
  .call {
    display: flex;
    align-items: center;
    gap: 10px;
  }

  .tool {
    font-weight: 700;
  }

  .gist {
    flex: 1;
  }

  [role="option"] .wide {
    color: var(--ink-soft);
  }

  .behind {
    position: absolute;
    top: 40px;
    left: 50%;
    transform: translateX(-50%);
  }

  @container (max-width: 660px) {
    .row,
    .timeline .row {
      grid-template-columns: 58px 104px 1fr;
    }

    .wide {
      display: none;
    }
  }

  @container (max-width: 460px) {
    .gist {
      display: none;
    }
  }
</style>
