<!-- Takes the place of every screen while there is no gateway. -->
<script lang="ts">
  import Play from "@lucide/svelte/icons/play";
  import Unplug from "@lucide/svelte/icons/unplug";
  import { link } from "../api/link.svelte";
  import { startGateway } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Loading from "../components/Loading.svelte";

  const now = $derived(link.current);
</script>

{#if now.state === "stopped" || now.state === "failed"}
  <Empty
    icon={Unplug}
    title={now.state === "failed" ? "The gateway is not running" : "The gateway is stopped"}
    text={now.state === "failed" ? now.message : "No call gets through to your servers until it runs again."}
  >
    <Button kind="primary" icon={Play} onclick={startGateway}>Start</Button>
  </Empty>
{:else}
  <Loading text={now.state === "starting" ? "Starting the gateway…" : "The gateway went away. Reconnecting…"} />
{/if}
