<!-- The prompt window. The shell opens it for a question and destroys it when none is left. -->
<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Button from "../components/Button.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Question from "./Question.svelte";
  import { Queue } from "./queue.svelte";

  const queue = new Queue();
</script>

<main>
  <Loaded live={queue.live} what="the question">
    {#if queue.current}
      {#key queue.current.id}
        <Question approval={queue.current}>
          {#if queue.waiting.length > 1}
            <div class="faint figures">
              <Button kind="quiet" icon={ChevronLeft} label="Previous call" onclick={() => queue.step(-1)} />
              {queue.index + 1} of {queue.waiting.length}
              <Button kind="quiet" icon={ChevronRight} label="Next call" onclick={() => queue.step(1)} />
            </div>
          {/if}
        </Question>
      {/key}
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
