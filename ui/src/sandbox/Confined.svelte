<!-- Says beside a server's name whether its sandbox holds. -->
<script lang="ts">
  import Box from "@lucide/svelte/icons/box";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { SandboxState } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import type { Look } from "../components/tones";

  const LOOKS: Record<SandboxState, Look | undefined> = {
    off: undefined,
    confined: { label: "Confined", icon: Box, tone: "allow" },
    partial: { label: "Sandbox incomplete", icon: TriangleAlert, tone: "ask" },
    unenforceable: { label: "Sandbox unavailable", icon: TriangleAlert, tone: "deny" },
  };

  let { state }: { state: SandboxState } = $props();
  const look = $derived(LOOKS[state]);
</script>

{#if look}<Badge {...look} />{/if}
