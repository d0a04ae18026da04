<script lang="ts">
  import Plug from "@lucide/svelte/icons/plug";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Server } from "../api/generated";
  import Badge from "../components/Badge.svelte";

  let { server }: { server: Server } = $props();
</script>

{#if server.fault}
  <Badge tone="deny" icon={TriangleAlert} label="Not working" />
{:else if server.policy_broken}
  <Badge tone="deny" icon={TriangleAlert} label="Policy broken" />
{:else if server.connections}
  <Badge icon={Plug} label="{server.connections} connected" />
{:else}
  <span class="faint small">Not connected</span>
{/if}
