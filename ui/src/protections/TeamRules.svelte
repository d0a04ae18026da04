<!-- What the team's baseline says. Nothing here can change it. -->
<script lang="ts">
  import Lock from "@lucide/svelte/icons/lock";
  import type { Baseline } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { CONTROLS } from "../components/tones";

  let { baseline }: { baseline: Baseline } = $props();
</script>

<section aria-labelledby="team">
  <div class="heading">
    <h2 id="team"><Text text="Rules of the team {baseline.name}" /></h2>
    <Badge icon={Lock} label="Locked" />
  </div>
  <p class="faint small">
    {baseline.observing
      ? "For now they only mark the history, and stop no call."
      : "They hold for every server, and nothing that you set or remember loosens them."}
  </p>
  {#each baseline.rules as rule, index (index)}
    {const Glyph = $derived(CONTROLS[rule.tone].icon)}
    <div class="line" data-tone={rule.tone}>
      <Glyph size={14} color="var(--tone)" />
      <p class="wrap"><Message text={rule.text} /></p>
    </div>
  {:else}
    <p class="line faint">It has none.</p>
  {/each}
</section>

<style>
  .heading {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  .heading + p {
    margin: 2px 0 8px;
  }

  .line {
    display: grid;
    grid-template-columns: auto 1fr;
    align-items: center;
    gap: 12px;
    padding: 7px 0;
    border-top: 1px solid var(--line);
  }
</style>
