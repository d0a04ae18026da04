<!-- A column of things, of which one is shown beside it. -->
<script lang="ts" generics="T">
  import { Tabs } from "bits-ui";
  import type { Snippet } from "svelte";

  type Props = {
    label: string;
    items: T[];
    key: (item: T) => string;
    chosen: T;
    width?: number;
    onchoose: (key: string) => void;
    item: Snippet<[T]>;
    children: Snippet;
  };

  let { label, items, key, chosen, width = 176, onchoose, item, children }: Props = $props();
</script>

<Tabs.Root orientation="vertical" bind:value={() => key(chosen), onchoose}>
  {#snippet child({ props })}
    <div {...props} class="choices">
      <Tabs.List aria-label={label}>
        {#snippet child({ props })}
          <div {...props} class="list" style:width="{width}px">
            {#each items as one (key(one))}
              <Tabs.Trigger value={key(one)}>
                {#snippet child({ props })}<button {...props}>{@render item(one)}</button>{/snippet}
              </Tabs.Trigger>
            {/each}
          </div>
        {/snippet}
      </Tabs.List>
      {#key key(chosen)}
        <Tabs.Content class="fill" value={key(chosen)} tabindex={-1}>{@render children()}</Tabs.Content>
      {/key}
    </div>
  {/snippet}
</Tabs.Root>

<style>
  .choices {
    display: flex;
    flex: 1;
    gap: 16px;
    min-height: 0;
  }

  .list {
    flex: none;
    overflow-y: auto;
  }

  button {
    display: block;
    width: 100%;
    margin-bottom: 2px;
    padding: 6px 10px;
    border-radius: var(--radius);
    color: var(--ink-soft);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  button[aria-selected="true"] {
    background: var(--selected);
    color: var(--ink);
  }
</style>
