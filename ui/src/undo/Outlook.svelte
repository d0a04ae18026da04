<!-- Says in a question whether its call could be undone. -->
<script lang="ts">
  import CircleSlash from "@lucide/svelte/icons/circle-slash";
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import type { Undoable } from "../api/generated";
  import Message from "../components/Message.svelte";
  import { reachable } from "../components/scrolling";

  let { undo }: { undo: Undoable } = $props();
  const Glyph = $derived(undo.extent === "nothing" ? CircleSlash : Undo2);
</script>

<div class="small" data-tone={undo.extent === "whole" ? "allow" : "ask"}>
  <Glyph size={13} strokeWidth={2.4} />
  <p class="wrap" {@attach reachable}>
    <strong>{undo.headline}{undo.detail ? "." : ""}</strong>
    {#if undo.detail}<span class="faint"><Message text={undo.detail} /></span>{/if}
  </p>
</div>

<style>
  div {
    display: flex;
    flex: none;
    gap: 6px;
    margin: -4px 18px 8px;
    color: var(--tone);
    line-height: 18px;
  }

  div :global(svg) {
    flex: none;
    margin-top: 2px;
  }

  p {
    max-height: 36px;
    overflow-y: auto;
  }
</style>
