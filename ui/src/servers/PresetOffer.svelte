<!-- Offers today's preset, once, for the policies that an earlier version made and nobody has edited. -->
<script lang="ts">
  import Sparkles from "@lucide/svelte/icons/sparkles";
  import { Action } from "../api/action.svelte";
  import type { PresetOffer } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Diff from "../components/Diff.svelte";
  import Notice from "../components/Notice.svelte";
  import { toast } from "../components/toast.svelte";
  import { count } from "../text/format";
  import { visible } from "../text/visible";

  const offers = new Live(["rules"], () => call("servers.preset_offers", {}));
  /** What the user is looking at, which stays as it was when they opened it. */
  let shown = $state<(PresetOffer & { taken: boolean })[]>();
  const taken = $derived(shown?.filter((offer) => offer.taken) ?? []);
  const answering = new Action();

  async function answer() {
    await call("servers.answer_offers", { take: taken.map(({ server, hash }) => ({ server, hash })) });
    toast.show({ text: taken.length ? `Updated the rules of ${count(taken.length, "server")}.` : "Your rules stay." });
    shown = undefined;
    offers.reload();
  }
</script>

{#if offers.value?.length}
  <div class="offer">
    <Notice
      tone="allow"
      icon={Sparkles}
      title="Fewer questions"
      text="There are quieter rules for {count(offers.value.length, 'server')} whose rules you never changed."
    >
      {#snippet action()}
        <Button onclick={() => (shown = offers.value?.map((offer) => ({ ...offer, taken: true })))}>Review…</Button>
      {/snippet}
    </Notice>
  </div>
{/if}

{#if shown}
  <Dialog
    title="Use the quieter rules?"
    text="More calls run without a question. Hazards still ask. You are offered this once."
    width={760}
    failure={answering.failure}
    onclose={() => (shown = undefined)}
  >
    {#each shown as offer (offer.server)}
      <Checkbox label={visible(offer.server)} bind:checked={offer.taken} />
      <Diff text={offer.diff} label="The change to the rules of {visible(offer.server)}" />
    {/each}
    {#snippet action()}
      <Button kind="primary" busy={answering.busy} onclick={() => answering.run(answer)}>
        {taken.length ? `Update ${count(taken.length, "server")}` : "Keep my rules"}
      </Button>
    {/snippet}
  </Dialog>
{/if}

<style>
  .offer {
    padding: 0 var(--gutter) 10px;
  }
</style>
