<!-- A row of tabs, and the chosen one's content. -->
<script lang="ts" generics="T extends string">
  import { Tabs } from "bits-ui";
  import type { Snippet } from "svelte";

  type Props = { label: string; tabs: Record<T, string>; value: T; inset?: boolean; children: Snippet };

  let { label, tabs, value = $bindable(), inset = false, children }: Props = $props();
</script>

<Tabs.Root class="fill" bind:value={() => value, (chosen) => (value = chosen as T)}>
  <Tabs.List aria-label={label}>
    {#snippet child({ props })}
      <div {...props} class={["list", { inset }]}>
        {#each Object.entries<string>(tabs) as [tab, name] (tab)}
          <Tabs.Trigger value={tab}>
            {#snippet child({ props })}<button {...props}>{name}</button>{/snippet}
          </Tabs.Trigger>
        {/each}
      </div>
    {/snippet}
  </Tabs.List>
  {#key value}
    <Tabs.Content class="fill" {value} tabindex={-1}>{@render children()}</Tabs.Content>
  {/key}
</Tabs.Root>

<style>
  .list {
    display: flex;
    flex: none;
    gap: 20px;
    box-shadow: inset 0 -1px var(--line);
  }

  .inset {
    padding: 0 var(--gutter);
  }

  button {
    padding: 5px 0 8px;
    border-bottom: 2px solid transparent;
    color: var(--ink-faint);
    font-weight: 500;
  }

  button:hover {
    color: var(--ink);
  }

  button[aria-selected="true"] {
    border-color: var(--ink);
    color: var(--ink);
  }

  button:focus-visible {
    border-radius: 2px;
    outline-offset: 2px;
  }
</style>
