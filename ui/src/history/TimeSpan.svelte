<!-- Asks between which two times. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Notice from "../components/Notice.svelte";
  import type { Filters } from "../frame/route.svelte";
  import { readTime, writeTime } from "./filters";

  let { filters, onchange, onclose }: { filters: Filters; onchange: (span: Filters) => void; onclose: () => void } =
    $props();
  let typed = $state(
    untrack(() => [filters.since, filters.until].map((time) => (time === undefined ? "" : writeTime(time)))),
  );
  let mistake = $state("");
  const example = writeTime(Date.now());
  const form = $props.id();

  function submit(event: Event) {
    event.preventDefault();
    const [since, until] = typed.map((text) => (text.trim() ? readTime(text) : undefined));
    if ([since, until].includes(NaN)) mistake = `Write a day as ${example.slice(0, 10)}, or a time as ${example}.`;
    else if ((since ?? -Infinity) >= (until ?? Infinity)) mistake = "The end must come after the start.";
    else {
      onchange({ since, until });
      onclose();
    }
  }
</script>

<Dialog title="Calls between two times" text="In your own time zone. Leave one empty for no bound." {onclose}>
  <form id={form} onsubmit={submit}>
    {#each ["From", "Before"] as name, index (name)}
      <label>
        <span class="faint small">{name}</span>
        <input class="figures" name={name.toLowerCase()} placeholder={example} bind:value={typed[index]} />
      </label>
    {/each}
  </form>
  {#if mistake}<Notice text={mistake} />{/if}
  {#snippet action()}<Button kind="primary" type="submit" {form}>Show calls</Button>{/snippet}
</Dialog>

<style>
  form {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 12px;
  }
</style>
