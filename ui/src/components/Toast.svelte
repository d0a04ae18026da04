<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import X from "@lucide/svelte/icons/x";
  import Button from "./Button.svelte";
  import Message from "./Message.svelte";
  import { reachable } from "./scrolling";
  import { toast } from "./toast.svelte";

  function shortcut(event: KeyboardEvent) {
    const elsewhere = event.target instanceof Element && event.target.closest("input, textarea, [role=dialog]");
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.repeat && !elsewhere) toast.undo();
  }
</script>

<svelte:window onkeydown={shortcut} />

<div class="place" role="status" style:margin-bottom="{toast.lift}px">
  {#if toast.current}
    <div
      class="toast"
      role="presentation"
      onfocusin={toast.hold}
      onfocusout={toast.release}
      onpointerenter={toast.hold}
      onpointerleave={toast.release}
    >
      {#if toast.current.failed}<TriangleAlert size={15} color="var(--deny)" />{/if}
      <p class="wrap" {@attach reachable}><Message text={toast.current.text} /></p>
      {#if toast.current.undo}<Button onclick={toast.undo}>Undo</Button>{/if}
      <Button kind="quiet" icon={X} label="Dismiss" onclick={toast.dismiss} />
    </div>
  {/if}
</div>

<style>
  .place {
    position: absolute;
    z-index: 10;
    display: flex;
    pointer-events: none;
    inset: auto 240px 9px 12px;
  }

  .toast {
    --control: 26px;
    display: flex;
    align-items: center;
    gap: 8px;
    min-width: 400px;
    max-width: 640px;
    min-height: 44px;
    padding: 7px 8px 7px 14px;
    border-radius: var(--radius-large);
    background: var(--raised);
    box-shadow: var(--shadow-large);
    pointer-events: auto;
  }

  p {
    flex: 1;
    max-height: 160px;
    margin-right: 4px;
    overflow-y: auto;
  }
</style>
