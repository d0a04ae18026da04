<script lang="ts">
  import Hand from "@lucide/svelte/icons/hand";
  import Button from "../components/Button.svelte";
  import Choices from "../components/Choices.svelte";
  import Empty from "../components/Empty.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { go } from "../frame/route.svelte";
  import { clientName } from "../text/format";
  import Question from "./Question.svelte";
  import { Queue } from "./queue.svelte";

  const queue = new Queue();
</script>

<Header title="Approvals" subtitle="Calls that wait for your answer. Without one, they are refused." />

<Loaded live={queue.live} what="the approvals">
  {#if queue.current}
    <div class="fill page">
      <Choices
        label="Waiting calls"
        items={queue.waiting}
        key={({ id }) => String(id)}
        chosen={queue.current}
        width={200}
        onchoose={(id) => (queue.chosen = Number(id))}
      >
        {#snippet item(approval)}
          <code class="one-line"><Text text={approval.tool} /></code>
          <span class="small one-line">
            <Text text={clientName(approval.client)} /> · <Text text={approval.server} />
          </span>
        {/snippet}
        <div class="fill card"><Question approval={queue.current} /></div>
      </Choices>
    </div>
  {:else}
    <Empty icon={Hand} title="Nothing is waiting" text="Set a tool to Ask, and its calls stop here until you answer.">
      <Button onclick={() => go({ screen: "history", filters: { decision: "unanswered" } })}>
        See unanswered calls
      </Button>
    </Empty>
  {/if}
</Loaded>

<style>
  .page {
    padding: 4px var(--gutter) 20px 14px;
  }

  code,
  span {
    display: block;
  }

  code {
    font-weight: 600;
  }

  span {
    color: var(--ink-soft);
  }

  .card {
    max-width: 760px;
    max-height: 420px;
    overflow: hidden;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-large);
    box-shadow: var(--shadow-small);
  }
</style>
