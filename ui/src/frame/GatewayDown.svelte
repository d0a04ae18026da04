<!-- Takes the place of a screen while there is no gateway, or with `brief` stands above what works without one. -->
<script lang="ts">
  import Play from "@lucide/svelte/icons/play";
  import Unplug from "@lucide/svelte/icons/unplug";
  import { link } from "../api/link.svelte";
  import { startGateway } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Loading from "../components/Loading.svelte";
  import Notice from "../components/Notice.svelte";

  let { brief = false }: { brief?: boolean } = $props();
  const now = $derived(link.current);
  const words = $derived(
    now.state === "failed"
      ? { title: "The gateway is not running", text: now.message }
      : {
          title: "The gateway is stopped",
          text: "Calls are refused for now. A client that connects anew, or a command, starts it again.",
        },
  );
</script>

{#snippet start()}<Button kind="primary" icon={Play} onclick={startGateway}>Start</Button>{/snippet}

{#if now.state !== "stopped" && now.state !== "failed"}
  <Loading text={now.state === "starting" ? "Starting the gateway…" : "The gateway went away. Reconnecting…"} />
{:else if brief}
  <Notice tone="hide" icon={Unplug} {...words} action={start} />
{:else}
  <Empty icon={Unplug} {...words}>{@render start()}</Empty>
{/if}
