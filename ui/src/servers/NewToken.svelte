<!-- A new token, which is never shown again. -->
<script lang="ts">
  import type { Token } from "../api/generated";
  import Button from "../components/Button.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import Text from "../components/Text.svelte";
  import { clientName } from "../text/format";

  let { server, client, token, ondone }: { server: string; client: string; token: Token; ondone: () => void } =
    $props();

  function snippet() {
    const entry = { type: "http", url: token.url, headers: { Authorization: `Bearer ${token.token}` } };
    return JSON.stringify({ mcpServers: { [server]: entry } }, null, 2);
  }

  // After the dialog that led here has handed the focus back.
  const focus = (element: HTMLElement) => void setTimeout(() => element.focus(), 50);
</script>

<div class="well card" role="region" aria-label="New token" tabindex="-1" {@attach focus}>
  <div>
    <h2 class="wrap">The token for <Text text={clientName(client)} /></h2>
    <p class="faint">It is shown only now. The client sends it as <code>Authorization: Bearer …</code></p>
  </div>
  <div class="pairs">
    <span class="faint">URL</span>
    <input class="code" aria-label="URL" readonly value={token.url} />
    <CopyButton what="the URL" text={token.url} />
    <span class="faint">Token</span>
    <input class="code" aria-label="Token" readonly value={token.token} />
    <CopyButton what="the token" text={token.token} />
  </div>
  <div class="actions">
    <CopyButton what="the entry, with its token" text={snippet()}>Copy as JSON</CopyButton>
    <Button kind="primary" onclick={ondone}>Done</Button>
  </div>
</div>

<style>
  .card {
    display: grid;
    gap: 12px;
    margin: 0 var(--gutter) 14px;
    padding: 14px 16px;
  }

  .pairs {
    display: grid;
    grid-template-columns: 44px 1fr auto;
    align-items: center;
    gap: 8px;
  }

  .actions {
    display: flex;
    justify-content: flex-end;
    gap: 8px;
  }
</style>
