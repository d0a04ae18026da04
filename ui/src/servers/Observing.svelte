<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import type { Server } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import { clientName, count } from "../text/format";

  let { server }: { server: Server } = $props();
  const clients = $derived(server.observed_clients);
</script>

{#if !server.disabled && (server.observes || clients.length)}
  <span
    title="Its policy stops nothing{server.observes
      ? ''
      : ` for ${clients.map(clientName).join(', ')}`}, and only marks the history."
  >
    <Badge
      tone="ask"
      icon={Eye}
      label={server.observes ? "Only observing" : `Observing ${count(clients.length, "client")}`}
    />
  </span>
{/if}
