<!-- The prompt window. The shell opens it for a question and destroys it when none is left. -->
<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import { tick } from "svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Loaded from "../components/Loaded.svelte";
  import { keepFocus } from "../frame/focus";
  import Command from "./Command.svelte";
  import Question from "./Question.svelte";
  import { Queue } from "./queue.svelte";

  // A question whose call has stopped waiting interrupts nobody: it stays on the Approvals screen.
  const live = new Live(["approvals"], async () => {
    const [questions, commands] = await Promise.all([call("approvals.list", {}), call("lock.requests", {})]);
    return [...commands, ...questions.filter(({ waiting }) => waiting)];
  });
  const queue = new Queue(
    () => live.value ?? [],
    (item) => ("request" in item ? item.request : String(item.id)),
  );

  keepFocus();

  /** Each question has buttons of its own, so the keyboard moves on to the new one's. */
  async function step(by: number) {
    queue.step(by);
    await tick();
    document.querySelector<HTMLElement>(`[data-step="${by}"]`)?.focus();
  }
</script>

{#snippet steps()}
  {#if queue.items.length > 1}
    <div class="faint figures">
      <Button kind="quiet" icon={ChevronLeft} label="Previous call" data-step="-1" onclick={() => step(-1)} />
      {queue.index + 1} of {queue.items.length}
      <Button kind="quiet" icon={ChevronRight} label="Next call" data-step="1" onclick={() => step(1)} />
    </div>
  {/if}
{/snippet}

<main tabindex="-1">
  <Loaded {live} what="the question">
    {#if queue.current && "request" in queue.current}
      {#key queue.current.request}<Command command={queue.current}>{@render steps()}</Command>{/key}
    {:else if queue.current}
      {#key queue.current.id}<Question approval={queue.current}>{@render steps()}</Question>{/key}
    {/if}
  </Loaded>
</main>

<style>
  main {
    display: flex;
    flex-direction: column;
    height: 100%;
  }

  div {
    --control: 24px;
    display: flex;
    align-items: center;
    gap: 2px;
    white-space: nowrap;
  }
</style>
