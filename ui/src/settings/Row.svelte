<!-- One line of a sheet: what it is, what it does, and its control. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Message from "../components/Message.svelte";

  type Props = { title: string; text?: string; failure?: string; children?: Snippet };

  let { title, text, failure, children }: Props = $props();
</script>

<div class="sheet-row">
  <div class="spacer">
    <strong>{title}</strong>
    {#if text}<p class="faint small wrap"><Message {text} /></p>{/if}
    {#if failure}<p class="failure small wrap" role="alert"><Message text={failure} /></p>{/if}
  </div>
  {@render children?.()}
</div>

<style>
  strong {
    font-weight: 500;
  }

  .failure {
    color: var(--deny);
  }
</style>
