<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import KeyRound from "@lucide/svelte/icons/key-round";
  import Plug from "@lucide/svelte/icons/plug";
  import PowerOff from "@lucide/svelte/icons/power-off";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Server } from "../api/generated";
  import Badge from "../components/Badge.svelte";

  let { server }: { server: Server } = $props();
</script>

{#if server.bypassed_by.length}
  <Badge tone="deny" icon={ShieldOff} label="Not protected" />
{:else if server.disabled}
  <Badge icon={PowerOff} label="Disabled" />
{:else if server.needs_login}
  <Badge tone="ask" icon={KeyRound} label="Needs sign-in" />
{:else if server.fault}
  <Badge tone="deny" icon={TriangleAlert} label="Not working" />
{:else if server.policy_broken}
  <Badge tone="deny" icon={TriangleAlert} label="Policy broken" />
{:else if server.unreviewed}
  <Badge tone="ask" icon={FileDiff} label="{server.unreviewed} to review" />
{:else if server.connections}
  <Badge icon={Plug} label="{server.connections} connected" />
{:else}
  <span class="faint small">Not in use</span>
{/if}
