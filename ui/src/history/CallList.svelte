<script lang="ts">
  import ArrowUp from "@lucide/svelte/icons/arrow-up";
  import History from "@lucide/svelte/icons/history";
  import SearchX from "@lucide/svelte/icons/search-x";
  import { untrack } from "svelte";
  import { VList, type VListHandle } from "virtua/svelte";
  import type { Call } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { go, type Filters } from "../frame/route.svelte";
  import { clientName, date, when } from "../text/format";
  import { gist } from "../text/json";
  import { look, would } from "./fates";
  import { Feed } from "./feed.svelte";

  const ROW = 38;

  let {
    filters,
    onclear,
    selected = $bindable(),
  }: { filters: Filters; onclear?: () => void; selected?: number } = $props();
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

<div class="fill calls">
  <Loaded live={feed.newest} what="the history">
    {#if feed.incomplete}
      <div class="incomplete"><Notice title="This list is not complete" text={feed.incomplete} /></div>
    {/if}
    {#if feed.calls.length}
      <div class="row head faint small" aria-hidden="true">
        <span>Time</span><span>Decision</span><span>Call</span><span class="wide">Server</span><span class="wide">
          Client
        </span>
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
              style:height="{ROW}px"
              onclick={() => (selected = call.id)}
            >
              <time class="faint small figures" title={date(call.time)}>{when(call.time)}</time>
              <span class="decision"><Badge {...look(call)} /></span>
              <span class="call">
                <code class="tool one-line"><Text text={call.tool} /></code>
                {#if call.observed}<Badge label={would(call) ?? "Not enforced"} />{/if}
                {#if call.forgotten}<Badge label="Forgotten" />{/if}
                {#if call.outcome === "error"}<Badge label="Failed" />{/if}
                {#if !call.forgotten}<code class="gist faint one-line">
                    <Text text={gist(call.arguments, call.project)} />
                  </code>{/if}
              </span>
              <span class="wide one-line"><Text text={call.server} /></span>
              <span class="wide one-line"><Text text={clientName(call.client)} /></span>
            </div>
          {/snippet}
        </VList>
      </div>
      {#if feed.behind}
        <div class="behind">
          <Button kind="primary" icon={ArrowUp} onclick={() => list?.scrollTo(0)}>New calls</Button>
        </div>
      {/if}
    {:else if !feed.incomplete && onclear}
      <Empty icon={SearchX} title="No call matches" text="New calls that match will appear here.">
        <Button onclick={onclear}>Clear the filters</Button>
      </Empty>
    {:else if !feed.incomplete}
      <Empty
        icon={History}
        title="No calls yet"
        text="Connect a client to one of your servers, and each call appears here with what became of it."
      >
        <Button onclick={() => go({ screen: "servers" })}>Go to Servers</Button>
      </Empty>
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
    gap: 10px;
    padding: 0 6px 0 var(--gutter);
    border-bottom: 1px solid var(--line);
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
    .row {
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
