<!-- The top of a screen. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { visible } from "../text/visible";
  import Text from "./Text.svelte";

  type Props = { title: string; subtitle: string; code?: boolean; children?: Snippet };

  let { title, subtitle, code = false, children }: Props = $props();
</script>

<header>
  <div class="spacer">
    <h1 class="one-line" title={code ? visible(title) : undefined}><Text text={title} /></h1>
    <p class={["faint one-line", { code }]} title={code ? visible(subtitle) : undefined}><Text text={subtitle} /></p>
  </div>
  {@render children?.()}
</header>

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    padding: 18px var(--gutter) 12px;
  }

  p {
    padding-right: 16px;
    line-height: 20px;
  }
</style>
