<!-- All that waits for the user: commands and calls, then edits that the lock holds, then questions that went unanswered. -->
<script lang="ts">
  import Hand from "@lucide/svelte/icons/hand";
  import Lock from "@lucide/svelte/icons/lock";
  import { MediaQuery } from "svelte/reactivity";
  import type { Approval, HeldChange, LockRequest } from "../api/generated";
  import Button from "../components/Button.svelte";
  import Choices from "../components/Choices.svelte";
  import Empty from "../components/Empty.svelte";
  import Text from "../components/Text.svelte";
  import { DECISIONS, WAITING, type Look } from "../components/tones";
  import { go } from "../frame/route.svelte";
  import { clientName } from "../text/format";
  import Command from "./Command.svelte";
  import HeldEdit from "./HeldEdit.svelte";
  import Question from "./Question.svelte";
  import { Queue } from "./queue.svelte";

  type Item = Approval | HeldChange | LockRequest;
  type Props = { questions: Approval[]; edits: HeldChange[]; commands: LockRequest[] };

  let { questions, edits, commands }: Props = $props();
  const items = $derived([
    ...commands,
    ...questions.filter(({ waiting }) => waiting),
    ...edits,
    ...questions.filter(({ waiting }) => !waiting),
  ]);
  const roomy = new MediaQuery("min-width: 1200px");
  const queue = new Queue<Item>(() => items, key);

  function key(item: Item): string {
    if ("request" in item) return item.request;
    return "hash" in item ? `${item.hash} ${item.policy}` : String(item.id);
  }

  /** What it is about, and where it comes from. */
  function names(item: Item): [string, string] {
    if ("request" in item) return [item.headline, "Command"];
    return "hash" in item ? [item.policy, "Policy"] : [item.tool, `${clientName(item.client)} · ${item.server}`];
  }

  function look(item: Item): Look {
    if ("request" in item) return WAITING;
    if ("hash" in item) return { label: "Held edit", icon: Lock, tone: "ask" };
    if (!item.waiting) return DECISIONS.unanswered;
    return item.waiting > 1 ? { ...WAITING, label: `${item.waiting} waiting` } : WAITING;
  }
</script>

{#if queue.current}
  <div class="fill page">
    <Choices
      label="What waits"
      {items}
      {key}
      chosen={queue.current}
      width={roomy.current ? 280 : 176}
      onchoose={(chosen) => (queue.chosen = chosen)}
    >
      {#snippet item(one)}
        {const { label, icon: Glyph, tone } = $derived(look(one))}
        {const [about, from] = $derived(names(one))}
        <code class="one-line"><Text text={about} /></code>
        <span class="from small one-line"><Text text={from} /></span>
        <span class="state small" data-tone={tone}><Glyph size={12} strokeWidth={2.4} />{label}</span>
      {/snippet}
      <div class="fill card">
        {#if "request" in queue.current}
          <Command command={queue.current} />
        {:else if "hash" in queue.current}
          <HeldEdit change={queue.current} />
        {:else}
          <Question approval={queue.current} onrelated={(call) => go({ screen: "history", call })} />
        {/if}
      </div>
    </Choices>
  </div>
{:else}
  <Empty icon={Hand} title="Nothing is waiting" text="Set a tool to Ask, and its calls stop here until you answer.">
    <Button onclick={() => go({ screen: "history", filters: { decision: "unanswered" } })}>See unanswered calls</Button>
  </Empty>
{/if}

<style>
  .page {
    padding: 14px var(--gutter) 16px 14px;
  }

  code,
  .from {
    display: block;
  }

  code {
    color: var(--ink);
    font-weight: 600;
  }

  .from {
    color: var(--ink-soft);
  }

  .state {
    display: flex;
    align-items: center;
    gap: 4px;
    margin-top: 1px;
    color: var(--tone);
    font-weight: 500;
  }

  .card {
    max-width: 960px;
    max-height: 560px;
    overflow: hidden;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-large);
    box-shadow: var(--shadow-small);
  }
</style>
