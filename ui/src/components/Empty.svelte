<!-- Stands in for a screen's content: says why there is none, and what to do next. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Message from "./Message.svelte";
  import { reachable } from "./scrolling";
  import type { Icon } from "./tones";

  let {
    icon: Glyph,
    title,
    text,
    children,
  }: { icon: Icon; title: string; text: string; children?: Snippet } = $props();
</script>

<div class="empty">
  <span class="glyph"><Glyph size={22} strokeWidth={1.6} /></span>
  <h2>{title}</h2>
  <p class="faint wrap" {@attach reachable}><Message {text} /></p>
  {#if children}<div class="actions">{@render children()}</div>{/if}
</div>

<style>
  .empty {
    display: flex;
    flex-direction: column;
    align-items: center;
    max-width: 448px;
    margin: auto;
    padding: 24px 24px 56px;
    text-align: center;
  }

  .glyph {
    display: grid;
    width: 48px;
    height: 48px;
    margin-bottom: 16px;
    border: 1px solid var(--line-strong);
    border-radius: 13px;
    background: var(--raised);
    box-shadow: 0 0 0 5px var(--hover);
    color: var(--ink-soft);
    place-items: center;
  }

  p {
    max-height: 200px;
    margin-top: 4px;
    overflow-y: auto;
    line-height: 1.55;
    text-wrap: balance;
  }

  .actions {
    display: flex;
    gap: 8px;
    margin-top: 18px;
  }
</style>
