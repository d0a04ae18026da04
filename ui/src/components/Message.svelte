<!-- A message from the gateway, which sets names and commands in backticks. -->
<script lang="ts">
  import Text from "./Text.svelte";

  let { text }: { text: string } = $props();
</script>

{#each text.split(/`([^`\n]+)`/) as part, index (index)}{#if index % 2}<code><Text text={part} /></code>{:else}<Text
      text={part}
      lines
    />{/if}{/each}

<style>
  code {
    padding: 0 3px;
    border-radius: 4px;
    background: var(--hover);
    font-size: 0.94em;
  }
</style>
