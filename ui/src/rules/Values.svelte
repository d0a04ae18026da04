<!-- A list of folders, hosts, commands or other values. -->
<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import X from "@lucide/svelte/icons/x";
  import { untrack } from "svelte";
  import { Failure, pickFolder } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { visible } from "../text/visible";
  import { items, listOf, operator, plain, PROJECT, written, type Draft } from "./draft";

  const NOUNS: Record<string, string> = {
    path_within: "folder",
    path_matches: "name",
    site_in: "host",
    host_in: "host",
    command_is: "command",
  };

  let { schema, draft = $bindable() }: { schema: string | null; draft: Draft } = $props();
  let input: HTMLInputElement;
  let field = $state(untrack(() => draft.typed ?? ""));
  let mistake = $state<string>();
  /** Entered, and still being read. Until then they stay in `draft.typed`, so that Save misses nothing. */
  let entered: string[] = [];

  const op = $derived(draft.op);
  const all = $derived(items(draft.value));
  const noun = $derived(NOUNS[op] ?? "value");
  const example = $derived(operator(op).example);
  const name = (item: string) => (op === "path_within" && item === PROJECT ? "the project" : plain(item));

  function type(text: string, into = draft) {
    field = text;
    into.typed = [...entered, text].join("\n").trim() || undefined;
  }

  function add(text: string | null) {
    if (text) draft.value = listOf([...all, JSON.stringify(text)]);
  }

  async function commit() {
    const [typed, into] = [field, draft];
    if (!typed.trim()) return;
    entered.push(typed);
    type("");
    let refused = "";
    try {
      const [read] = await written([{ path: into.path, op, value: "[]", typed }], schema);
      into.value = listOf([...items(into.value), ...items(read?.value ?? "")]);
      mistake = undefined;
    } catch (thrown) {
      [mistake, refused] = [Failure.from(thrown).message, typed];
    }
    entered = entered.filter((other) => other !== typed);
    type([refused, field].filter(Boolean).join(", "), into);
  }

  function enter(event: KeyboardEvent) {
    if (event.key !== "Enter" || !field) return;
    event.preventDefault();
    void commit();
  }

  /** A field for one line would run a pasted list's lines together. */
  function paste(event: ClipboardEvent) {
    const lines = event.clipboardData?.getData("text").trim() ?? "";
    if (!lines.includes("\n")) return;
    event.preventDefault();
    void commit();
    field = lines;
    void commit();
  }

  function remove(item: string) {
    draft.value = listOf(all.filter((other) => other !== item));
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
      bind:value={() => field, type}
      aria-invalid={!!mistake && !!field}
      bind:this={input}
      onkeydown={enter}
      onpaste={paste}
      onblur={commit}
    />
    {#if op === "path_within"}
      <Button icon={FolderOpen} onclick={() => pickFolder().then(add, toast.fail)}>Choose…</Button>
      {#if !all.includes(PROJECT)}<Button onclick={() => add(plain(PROJECT))}>The project</Button>{/if}
    {/if}
  </div>
  {#if mistake && field}<p class="mistake small wrap" role="alert"><Message text={mistake} /></p>{/if}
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

  .mistake {
    color: var(--deny);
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
