<!-- What holds for every screen: the pause, and the gateway's warnings. -->
<script lang="ts">
  import Pause from "@lucide/svelte/icons/pause";
  import type { Server, Status } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Notice from "../components/Notice.svelte";
  import { toast } from "../components/toast.svelte";

  let { status, server }: { status: Status; server?: Server } = $props();

  // A server's own screen shows its faults in full.
  const warnings = $derived(
    status.warnings.filter(({ subject }) => !(subject === server?.name && (server.policy_broken || server.fault))),
  );
</script>

{#if status.paused || warnings.length}
  <div>
    {#if status.paused}
      <Notice icon={Pause} title="Paused" text="Every call is refused until you resume.">
        {#snippet action()}
          <Button onclick={() => call("pause", { paused: false }).catch(toast.fail)}>Resume</Button>
        {/snippet}
      </Notice>
    {/if}
    {#each warnings as warning, index (index)}
      <Notice tone="ask" text={warning.message} />
    {/each}
  </div>
{/if}

<style>
  div {
    display: grid;
    flex: none;
    gap: 6px;
    max-height: 28%;
    padding: 8px 8px 0;
    overflow-y: auto;
  }
</style>
