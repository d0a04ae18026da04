<!-- A fault or a warning, in place. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Snippet } from "svelte";
  import Message from "./Message.svelte";
  import { reachable } from "./scrolling";
  import Text from "./Text.svelte";
  import type { Icon, Tone } from "./tones";

  type Props = { tone?: Tone; icon?: Icon; title?: string; text?: string; children?: Snippet; action?: Snippet };

  let { tone = "deny", icon: Glyph = TriangleAlert, title, text, children, action }: Props = $props();
</script>

<div class="notice" role="alert" data-tone={tone}>
  <span class="glyph"><Glyph size={15} /></span>
  <div class="words" {@attach reachable}>
    {#if title}<strong><Text text={title} /></strong>{/if}
    {#if text}<p class="wrap"><Message {text} /></p>{/if}
    {#if children}<div class="more">{@render children()}</div>{/if}
  </div>
  {#if action}<div class="action">{@render action()}</div>{/if}
</div>

<style>
  .notice {
    display: flex;
    flex: none;
    gap: 9px;
    padding: 9px 12px;
    border-radius: var(--radius);
    background: var(--wash);
  }

  .glyph {
    display: flex;
    flex: none;
    padding-top: 2px;
    color: var(--tone);
  }

  /* A short text stands beside its title. */
  .words {
    display: flex;
    flex-wrap: wrap;
    column-gap: 8px;
    flex: 1;
    max-height: 132px;
    overflow-y: auto;
  }

  .more {
    flex: 0 0 100%;
  }

  strong {
    color: var(--tone);
  }

  .action {
    --control: 26px;
    display: flex;
    gap: 6px;
    flex: none;
    align-self: center;
    margin-block: -4px;
  }
</style>
