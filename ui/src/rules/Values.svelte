<!-- A list of folders, hosts, commands or other values. -->
<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import X from "@lucide/svelte/icons/x";
  import { pickFolder } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { visible } from "../text/visible";
  import { hostOf, items, listOf, operator, plain, PROJECT } from "./draft";

  const NOUNS: Record<string, string> = {
    path_within: "folder",
    path_matches: "name",
    host_in: "host",
    command_is: "command",
  };

  let { op, value = $bindable() }: { op: string; value: string } = $props();
  let typed = $state("");
  let input: HTMLInputElement;

  const all = $derived(items(value));
  const noun = $derived(NOUNS[op] ?? "value");
  const example = $derived(operator(op).example);
  const name = (item: string) => (op === "path_within" && item === PROJECT ? "the project" : plain(item));

  function add(text: string | null) {
    if (text) value = listOf([...all, JSON.stringify(op === "host_in" ? hostOf(text) : text)]);
  }

  function commit() {
    add(typed.trim());
    typed = "";
  }

  function enter(event: KeyboardEvent) {
    if (event.key !== "Enter" || !typed) return;
    event.preventDefault();
    commit();
  }

  function remove(item: string) {
    value = listOf(all.filter((other) => other !== item));
    input.focus();
  }
</script>

<div class="values">
  <!-- Above the list, so that adding on blur does not move the buttons from under a click. -->
  <div class="add">
    <input
      class="code"
      aria-label="Add a {noun}"
      placeholder="Add a {noun}{example ? `, such as ${example}` : ''}"
      bind:value={typed}
      bind:this={input}
      onkeydown={enter}
      onblur={commit}
    />
    {#if op === "path_within"}
      <Button icon={FolderOpen} onclick={() => pickFolder().then(add, toast.fail)}>Choose…</Button>
      {#if !all.includes(PROJECT)}<Button onclick={() => add(plain(PROJECT))}>The project</Button>{/if}
    {/if}
  </div>
  <ul>
    {#each all as item, index (index)}
      <li>
        <code class="wrap"><Text text={name(item)} /></code>
        <button type="button" aria-label="Remove {visible(name(item))}" onclick={() => remove(item)}>
          <X size={12} />
        </button>
      </li>
    {/each}
  </ul>
</div>

<style>
  .values {
    display: grid;
    flex: 1 0 100%;
    gap: 6px;
    order: 1;
  }

  .add,
  ul {
    display: flex;
    gap: 6px;
  }

  ul {
    flex-wrap: wrap;
    min-height: 24px;
  }

  li {
    display: flex;
    align-items: center;
    padding-left: 8px;
    border-radius: var(--radius-small);
    background: var(--selected);
  }

  li button {
    display: grid;
    flex: none;
    width: 24px;
    height: 24px;
    color: var(--ink-soft);
    place-items: center;
  }
</style>
