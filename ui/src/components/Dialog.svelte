<!-- A modal dialog, open for as long as it is rendered. -->
<script lang="ts">
  import { Dialog } from "bits-ui";
  import type { Snippet } from "svelte";
  import { watchButtons } from "./busy";
  import Button from "./Button.svelte";
  import Notice from "./Notice.svelte";
  import Text from "./Text.svelte";

  type Props = {
    title: string;
    text: string;
    width?: number;
    onclose: () => void;
    children?: Snippet;
    /** Why its action failed. It stays in view, however far the rest has scrolled. */
    failure?: Error;
    /** Stands beside Cancel. */
    action?: Snippet;
    /** The words on the button that closes it. */
    cancel?: string | false;
    /** Calls off the work that is under way. Without it, Cancel waits for a busy button, since it could not cancel. */
    stop?: () => void;
  };

  let { title, text, width = 440, onclose, children, failure, action, cancel = "Cancel", stop }: Props = $props();
  let dialog = $state<HTMLElement>();
  const busy = watchButtons();
  const committed = $derived(busy.size > 0 && !stop);

  function close() {
    if (committed) return;
    stop?.();
    onclose();
  }

  function focusField(event: Event) {
    const field = dialog?.querySelector<HTMLElement>("input:not([hidden])");
    if (field) event.preventDefault();
    field?.focus();
  }

  /** WebKitGTK gives Shift+Tab no name, so bits-ui would not take it round from the first control to the last. */
  function nameTab(event: KeyboardEvent) {
    if (event.code === "Tab" && event.key === "Unidentified") Object.defineProperty(event, "key", { value: "Tab" });
  }
</script>

<svelte:window onkeydowncapture={nameTab} />

<Dialog.Root bind:open={() => true, close}>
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
            {#if failure}<div class="failure"><Notice text={failure.message} /></div>{/if}
            <footer>
              {#if cancel}<Button aria-disabled={committed || undefined} onclick={close}>{cancel}</Button>{/if}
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
    flex-direction: column;
    align-items: center;
    padding: 20px;
    background: var(--scrim);
    inset: 0;
  }

  /* A dialog's top stays put as it grows, until it needs this room. */
  .scrim::before {
    flex: 0 1 14vh;
    content: "";
  }

  .dialog {
    display: flex;
    flex: none;
    flex-direction: column;
    max-width: 100%;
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
    grid-auto-rows: max-content;
    gap: 12px;
    padding: 4px 20px;
    overflow-y: auto;
  }

  .body:empty {
    display: none;
  }

  .failure {
    padding: 8px 20px 0;
  }

  footer {
    display: flex;
    justify-content: flex-end;
    gap: 8px;
    padding: 14px 20px 18px;
  }
</style>
