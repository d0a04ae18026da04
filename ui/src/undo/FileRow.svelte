<!-- One changed file, which opens to its diff. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import { untrack } from "svelte";
  import type { ChangedFile, ChangeKind, Changer } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Text from "../components/Text.svelte";
  import type { Tone } from "../components/tones";
  import { visible } from "../text/visible";
  import FileDiff from "./FileDiff.svelte";

  const KINDS: Record<ChangeKind, { label: string; tone: Tone }> = {
    added: { label: "Added", tone: "allow" },
    changed: { label: "Changed", tone: "limit" },
    deleted: { label: "Deleted", tone: "deny" },
  };

  let { of, file, opened, onundo }: { of: Changer; file: ChangedFile; opened: boolean; onundo: () => void } = $props();
  let open = $state(untrack(() => opened));
  const Chevron = $derived(open ? ChevronDown : ChevronRight);
</script>

{#snippet name()}
  <span class="chevron faint">
    {#if file.has_diff}<Chevron size={14} />{/if}
  </span>
  <span class="wrap">
    <span class="code"><Text text={file.name} /></span>
    {#if file.note}<span class="note faint small"><Text text={file.note} /></span>{/if}
  </span>
{/snippet}

<li>
  <div class="row">
    {#if file.has_diff}
      <button class="name" aria-expanded={open} onclick={() => (open = !open)}>{@render name()}</button>
    {:else}
      <div class="name">{@render name()}</div>
    {/if}
    <Badge {...file.is_undone ? { label: "Undone" } : KINDS[file.change]} />
    <span class="action">
      {#if file.is_saved && !file.is_undone}
        <Button kind="quiet" icon={Undo2} label="Undo {visible(file.name)}" onclick={onundo} />
      {/if}
    </span>
  </div>
  {#if open && file.has_diff}<FileDiff {of} path={file.path} />{/if}
</li>

<style>
  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }

  .row {
    --control: 26px;
    display: flex;
    align-items: center;
    gap: 6px;
    padding-right: 6px;
  }

  .name {
    display: grid;
    flex: 1;
    grid-template-columns: 18px minmax(0, 1fr);
    min-width: 0;
    padding: 8px 0 8px 8px;
    line-height: 19px;
    text-align: start;
    outline-offset: -2px;
  }

  .chevron {
    display: flex;
    padding-top: 2px;
  }

  .note {
    display: block;
  }

  .action {
    display: flex;
    flex: none;
    width: var(--control);
  }
</style>
