<!-- What the server wrote to its standard error. -->
<script lang="ts">
  import ScrollText from "@lucide/svelte/icons/scroll-text";
  import type { LogLine } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import CopyButton from "../components/CopyButton.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { date, when } from "../text/format";
  import { visible } from "../text/visible";

  const FOLLOW_MS = 1000;

  let { server }: { server: string } = $props();
  const log: Live<LogLine[]> = new Live([], async () => {
    const lines = await call("servers.log", { server });
    // The same list is not drawn again.
    return log.value && JSON.stringify(lines) === JSON.stringify(log.value) ? log.value : lines;
  });

  // No event announces a line.
  $effect(() => {
    const timer = setInterval(log.reload, FOLLOW_MS);
    return () => clearInterval(timer);
  });
</script>

<Loaded live={log} what="the log">
  {#snippet children(lines)}
    {#if lines.length}
      <div class="toolbar">
        <p class="faint spacer">What the server wrote to its standard error, as it happens.</p>
        <CopyButton what="the log" text={lines.map(({ text }) => visible(text)).join("\n")}>Copy</CopyButton>
      </div>
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
      <div class="log well" role="region" aria-label="Log" tabindex="0">
        <div>
          {#each lines as line, index (index)}
            <p class="line code">
              <time class="faint" title={date(line.time)}>{when(line.time)}</time>
              <span class="wrap"><Text text={line.text} lines /></span>
            </p>
          {/each}
        </div>
      </div>
    {:else}
      <Empty
        icon={ScrollText}
        title="Nothing logged"
        text="What the server writes to its standard error appears here."
      />
    {/if}
  {/snippet}
</Loaded>

<style>
  /* Reversed, it starts at its end and stays there as lines come. */
  .log {
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    min-height: 0;
    margin: 0 var(--gutter) 20px;
    overflow-y: auto;
  }

  .log > div {
    flex: 1 0 auto;
    padding: 10px 14px;
  }

  .line {
    display: grid;
    grid-template-columns: 76px 1fr;
    line-height: 1.65;
  }
</style>
