<!-- Turns a sandbox on, with the folders and hosts that the gateway proposes and the user leaves ticked. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Proposed } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { KINDS, shown } from "./kinds";

  let { server, onclose }: { server: string; onclose: () => void } = $props();
  const proposal = new Live([], () => call("sandbox.propose", { server }));
  const confining = new Action();
  const declined = $state<Record<number, boolean>>({});

  async function confine(all: Proposed[]) {
    const registries = all.filter(({ essential, permission }) => essential && permission.kind === "host");
    await call("sandbox.change", {
      server,
      add: all.filter((_, index) => !declined[index]).map(({ permission }) => permission),
      remove: [],
      registries: registries.map(({ permission }) => permission.value),
    });
    onclose();
  }
</script>

<Dialog
  title="Confine {server}?"
  text="It keeps its own program and gets private caches. Of your folders and the network, it reaches only what is ticked. You can add more later."
  width={580}
  failure={confining.failure}
  {onclose}
>
  <Loaded live={proposal} what="the proposal">
    {#snippet children({ proposed, advice })}
      <ul class="sheet" aria-label="Proposed">
        {#each proposed as { permission, why, essential }, index (index)}
          <li class="sheet-row">
            <div class="spacer">
              <Checkbox
                label={shown(permission)}
                bind:checked={() => !declined[index], (checked) => (declined[index] = !checked)}
              />
              <p class="why faint small"><Text text="{why}.{essential ? ' It may not start without this.' : ''}" /></p>
            </div>
            <span class="kind faint small">{KINDS[permission.kind].label}</span>
          </li>
        {:else}
          {#if !advice.length}
            <li class="sheet-row faint">Its command and its history name no folder and no host, so it gets none.</li>
          {/if}
        {/each}
        {#each advice as text (text)}
          <li class="sheet-row faint wrap"><Text text="{text} You can do so once it is confined." /></li>
        {/each}
      </ul>
    {/snippet}
  </Loaded>
  {#snippet action()}
    {#if proposal.value}
      <Button
        kind="primary"
        busy={confining.busy}
        onclick={() => confining.run(() => confine(proposal.value?.proposed ?? []))}
      >
        {confining.busy ? "Trying it…" : "Confine"}
      </Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  .why {
    padding-left: 21px;
  }

  .kind {
    flex: none;
  }
</style>
