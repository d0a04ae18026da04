<!-- The past calls that the draft would have decided differently. -->
<script lang="ts">
  import ArrowRight from "@lucide/svelte/icons/arrow-right";
  import type { Decision, Replayed, ReplayedCall } from "../api/generated";
  import { call, Failure } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Loading from "../components/Loading.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import Text from "../components/Text.svelte";
  import { CONTROLS, DECISIONS } from "../components/tones";
  import { go } from "../frame/route.svelte";
  import { count, when } from "../text/format";
  import type { Draft } from "./draft.svelte";
  import { PERIODS, since } from "./periods";

  const PAUSE_MS = 500;

  let { draft }: { draft: Draft } = $props();
  let days = $state("7");
  let result = $state.raw<Replayed | Failure>();
  /** A long history takes a while, so replays wait for each other. */
  let queue = Promise.resolve();

  $effect(() => {
    const params = { policy: draft.policy, content: { kind: "text", text: draft.text } as const, since: since(days) };
    let wanted = true;
    async function replay() {
      if (!wanted) return;
      const reply = await call("policies.replay", params).catch(Failure.from);
      if (wanted) result = reply;
    }
    const timer = setTimeout(() => (queue = queue.then(replay)), PAUSE_MS);
    result = undefined;
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  });

  const would = (now: Decision) => (now === "unanswered" ? { ...CONTROLS.ask, label: "Would ask" } : DECISIONS[now]);
</script>

{#snippet list(calls: ReplayedCall[], total: number)}
  <ul>
    {#each [...calls].reverse() as { id, time, tool, was, now, message } (id)}
      <li>
        <button onclick={() => go({ screen: "history", call: id })}>
          <span class="row">
            <code class="one-line spacer"><Text text={tool} /></code>
            <time class="faint small figures">{when(time)}</time>
          </span>
          {#if now}
            <span class="row">
              <Badge {...DECISIONS[was]} /><ArrowRight size={12} class="faint" /><Badge {...would(now)} />
            </span>
          {/if}
          {#if message}<span class="faint small one-line"><Message text={message} /></span>{/if}
        </button>
      </li>
    {/each}
  </ul>
  {#if total > calls.length}<p class="faint small">And {count(total - calls.length, "older call")}.</p>{/if}
{/snippet}

<div><Select label="Period" value={days} options={PERIODS} onchange={(chosen) => (days = chosen)} /></div>
{#if !result}
  <Loading text="Deciding them again…" />
{:else if result instanceof Failure}
  <Notice text={result.code === "invalid" ? "Mend the text's errors first." : result.message} />
{:else if !result.calls}
  <p class="faint">No calls in this period. Once there are some, this shows what an edit would have changed.</p>
{:else}
  <p role="status">
    <strong>{result.changed ? result.changed.toLocaleString() : "None"} of {count(result.calls, "call")}</strong>
    would have gone differently.
  </p>
  {#if result.changed}{@render list(result.changed_calls, result.changed)}{/if}
  {#if result.unjudged}
    <p><strong>{count(result.unjudged, "call")}</strong> cannot be judged again.</p>
    {@render list(result.unjudged_calls, result.unjudged)}
  {/if}
{/if}

<style>
  ul {
    margin: 0 -8px;
  }

  button {
    display: grid;
    gap: 4px;
    width: 100%;
    padding: 7px 8px;
    border-radius: var(--radius);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  .row {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  code {
    font-weight: 700;
  }

  time {
    flex: none;
  }
</style>
