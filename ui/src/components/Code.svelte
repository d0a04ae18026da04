<!-- A file or a snippet, to read and to copy. -->
<script lang="ts">
  import Text from "./Text.svelte";

  let { text, label }: { text: string; label: string } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
<div class="well" role="region" aria-label={label} tabindex="0"><pre><Text {text} lines /></pre></div>

<style>
  div {
    min-height: 0;
    padding: 12px 14px;
    overflow: auto;
  }

  pre {
    line-height: 1.6;
  }
</style>
