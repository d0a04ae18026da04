<!-- A call's arguments, field by field, with nothing rounded or left out. -->
<script lang="ts">
  import { fields, pretty } from "../text/json";
  import LongText from "./LongText.svelte";
  import Text from "./Text.svelte";

  /** More fields than this are shown as one text, which can be of any size. */
  const MAX_FIELDS = 200;

  let { json }: { json: string } = $props();
  const source = $derived(json);
  const list = $derived(fields(source));
</script>

<div class="well">
  {#if list?.length === 0}
    <p class="faint">No arguments</p>
  {:else if list && list.length <= MAX_FIELDS && list.every((field) => field.name.length <= 200)}
    <dl class="code">
      {#each list as field, index (index)}
        <dt class="faint wrap"><Text text={field.name} /></dt>
        <dd><LongText text={field.text} /></dd>
      {/each}
    </dl>
  {:else}
    <div class="code"><LongText text={pretty(source)} /></div>
  {/if}
</div>

<style>
  .well {
    padding: 10px 12px;
  }

  dl {
    display: grid;
    grid-template-columns: fit-content(35%) 1fr;
    gap: 7px 14px;
    line-height: 1.55;
  }
</style>
