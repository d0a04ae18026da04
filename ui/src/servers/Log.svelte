<!-- What the server wrote to its standard error. -->
<script lang="ts">
  import ScrollText from "@lucide/svelte/icons/scroll-text";
  import { VList } from "virtua/svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { date, when } from "../text/format";

  let { server }: { server: string } = $props();
  const log = new Live(["servers", "history"], async () => (await call("servers.log", { server })).reverse());
</script>

<Loaded live={log} what="the log">
  {#snippet children(lines)}
    {#if lines.length}
      <div class="toolbar">
        <p class="faint spacer">What the server wrote to its standard error, newest first.</p>
        <Button onclick={log.reload}>Reload</Button>
      </div>
      <div class="fill">
        <VList data={lines} role="region" aria-label="Log" tabindex={0}>
          {#snippet children(line)}
            <p class="line code">
              <time class="faint" title={date(line.time)}>{when(line.time)}</time>
              <span class="wrap"><Text text={line.text} lines /></span>
            </p>
          {/snippet}
        </VList>
      </div>
    {:else}
      <Empty icon={ScrollText} title="Nothing logged" text="What the server writes to its standard error appears here.">
        <Button onclick={log.reload}>Reload</Button>
      </Empty>
    {/if}
  {/snippet}
</Loaded>

<style>
  .line {
    display: grid;
    grid-template-columns: 76px 1fr;
    padding: 2px var(--gutter);
  }
</style>
