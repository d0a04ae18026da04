<!-- What to paste into each client so that it reaches the server through Toolbooth. -->
<script lang="ts">
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Choices from "../components/Choices.svelte";
  import Code from "../components/Code.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";

  let { server }: { server: string } = $props();
  let client = $state<string>();
  const snippets = new Live(["clients"], () => call("servers.snippets", { server }));
</script>

<Loaded live={snippets} what="the snippets">
  {#snippet children(list)}
    {const chosen = $derived(list.find((snippet) => snippet.client === client) ?? list[0])}
    {#if chosen}
      <div class="fill page">
        <Choices
          label="Client"
          items={list}
          key={(snippet) => snippet.client}
          {chosen}
          onchoose={(key) => (client = key)}
        >
          {#snippet item(snippet)}{snippet.client}{/snippet}
          <div class="top">
            <div class="spacer">
              <h2>{chosen.client}</h2>
              <p class="faint wrap"><Message text={chosen.place} /></p>
            </div>
            <CopyButton kind="primary" what="the snippet for {chosen.client}" text={chosen.text}>Copy</CopyButton>
          </div>
          <Code text={chosen.text} label="Snippet" />
          {#if chosen.note}<div class="after"><Notice tone="ask" text={chosen.note} /></div>{/if}
          <p class="faint after">
            Remove any entry that reaches this server directly, or its calls go around the booth. Then restart the
            client.
          </p>
        </Choices>
      </div>
    {/if}
  {/snippet}
</Loaded>

<style>
  .page {
    max-width: 960px;
    padding: 16px var(--gutter) 20px 14px;
  }

  .top {
    display: flex;
    align-items: center;
    gap: 16px;
    margin-bottom: 12px;
  }

  .after {
    margin-top: 12px;
  }
</style>
