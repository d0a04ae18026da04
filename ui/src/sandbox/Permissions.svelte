<!-- One kind of thing that a sandbox gives, with a field for more. -->
<script lang="ts">
  import FolderSearch from "@lucide/svelte/icons/folder-search";
  import X from "@lucide/svelte/icons/x";
  import { Action } from "../api/action.svelte";
  import type { Permission, PermissionKind } from "../api/generated";
  import { pickFolder } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import Text from "../components/Text.svelte";
  import Section from "../record/Section.svelte";
  import { visible } from "../text/visible";
  import { isPath, KINDS, shown } from "./kinds";

  type Props = {
    title: string;
    text: string;
    /** What a new one starts as. */
    kind: PermissionKind;
    noun: string;
    example: string;
    list: Permission[];
    missing?: string[];
    change: (add: Permission[], remove?: string[]) => Promise<void>;
  };

  const ACCESS = (["read", "write"] as const).map((value) => ({ value, label: KINDS[value].label }));

  let { title, text, kind, noun, example, list, missing = [], change }: Props = $props();
  let typed = $state("");
  const changing = new Action();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!typed.trim()) return;
    void changing.run(async () => {
      await change([{ kind, value: typed }]);
      typed = "";
    });
  }

  async function pick() {
    const value = await pickFolder();
    if (value) await change([{ kind, value }]);
  }
</script>

<Section {title} {text}>
  <div class="sheet">
    {#each list.toSorted((one, other) => one.value.localeCompare(other.value)) as permission (permission.value)}
      {const { value } = $derived(permission)}
      {const Glyph = $derived(KINDS[permission.kind].icon)}
      <div class="sheet-row" role="group" aria-label={visible(shown(permission))}>
        <Glyph size={15} class="faint" />
        <code class="spacer wrap"><Text text={shown(permission)} /></code>
        {#if missing.includes(value)}
          <Badge tone="ask" label="Gone or moved, so left out" />
        {:else if isPath(permission)}
          <Select
            label="Access"
            value={permission.kind}
            options={ACCESS}
            onchange={(kind) => changing.run(() => change([{ kind, value }]))}
          />
        {/if}
        <Button
          kind="quiet"
          icon={X}
          label="Remove"
          aria-disabled={changing.busy}
          onclick={() => changing.run(() => change([], [value]))}
        />
      </div>
    {/each}
    <form class="sheet-row" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
      <input class="code" aria-label="New {noun}" placeholder={example} bind:value={typed} />
      {#if kind === "read"}
        <Button
          icon={FolderSearch}
          label="Choose a folder"
          aria-disabled={changing.busy}
          onclick={() => changing.run(pick)}
        />
      {/if}
      <Button type="submit" busy={changing.busy}>Add {noun}</Button>
    </form>
  </div>
  {#if changing.failure}<Notice text={changing.failure.message} />{/if}
</Section>

<style>
  form {
    gap: 8px;
  }
</style>
