<!-- A modal dialog, open for as long as it is rendered. -->
<script lang="ts">
  import { Dialog } from "bits-ui";
  import type { Snippet } from "svelte";
  import Button from "./Button.svelte";
  import Text from "./Text.svelte";

  type Props = {
    title: string;
    text: string;
    width?: number;
    onclose: () => void;
    children?: Snippet;
    /** Stands beside Cancel. */
    action?: Snippet;
    /** The words on the button that closes it. */
    cancel?: string | false;
  };

  let { title, text, width = 440, onclose, children, action, cancel = "Cancel" }: Props = $props();
  let dialog = $state<HTMLElement>();

  function focusField(event: Event) {
    const field = dialog?.querySelector("input");
    if (field) event.preventDefault();
    field?.focus();
  }
</script>

<Dialog.Root bind:open={() => true, () => onclose()}>
  <Dialog.Portal>
    <div class="scrim">
      <!-- A stray click must not throw away what was typed. -->
      <Dialog.Content interactOutsideBehavior="ignore" preventScroll={false} onOpenAutoFocus={focusField}>
        {#snippet child({ props })}
          <div {...props} bind:this={dialog} class="dialog" style:width="{width}px">
            <header>
              <Dialog.Title>
                {#snippet child({ props })}<h2 {...props} class="wrap"><Text text={title} /></h2>{/snippet}
              </Dialog.Title>
              <Dialog.Description class="faint">{text}</Dialog.Description>
            </header>
            {#if children}<div class="body">{@render children()}</div>{/if}
            <footer>
              {#if cancel}<Button onclick={onclose}>{cancel}</Button>{/if}
              {@render action?.()}
            </footer>
          </div>
        {/snippet}
      </Dialog.Content>
    </div>
  </Dialog.Portal>
</Dialog.Root>

<style>
  .scrim {
    position: fixed;
    z-index: 20;
    display: flex;
    align-items: flex-start;
    justify-content: center;
    padding: max(20px, 24vh - 124px) 20px 20px;
    background: var(--scrim);
    inset: 0;
  }

  .dialog {
    display: flex;
    flex-direction: column;
    max-height: 100%;
    border-radius: var(--radius-large);
    background: var(--surface);
    box-shadow: var(--shadow-large);
  }

  header {
    display: grid;
    gap: 3px;
    padding: 18px 20px 12px;
  }

  .body {
    display: grid;
    gap: 12px;
    padding: 4px 20px;
    overflow-y: auto;
  }

  .body:empty {
    display: none;
  }

  footer {
    display: flex;
    justify-content: flex-end;
    gap: 8px;
    padding: 14px 20px 18px;
  }
</style>
