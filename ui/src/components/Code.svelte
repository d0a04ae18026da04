<!-- A file or a snippet, to read and to copy. -->
<script lang="ts">
  import Text from "./Text.svelte";

  /** With `tall` it takes all the height that there is. */
  let { text, label, tall = false }: { text: string; label: string; tall?: boolean } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
<div class={["well", { tall }]} role="region" aria-label={label} tabindex="0"><pre><Text {text} lines /></pre></div>

<style>
  div {
    min-height: 0;
    padding: 12px 14px;
    overflow: auto;
  }

  .tall {
    flex: 1;
  }

  pre {
    line-height: 1.6;
  }
</style>
