<!-- A session's headline figures. Each is the tab that shows what it counts. -->
<script lang="ts" module>
  import type { Icon, Tone } from "../components/tones";

  export type Part = { label: string; figure?: number; text: string; icon: Icon; tone?: Tone };
</script>

<script lang="ts" generics="T extends string">
  import { Tabs } from "bits-ui";
  import type { Snippet } from "svelte";
  import Text from "../components/Text.svelte";

  let { parts, value = $bindable(), children }: { parts: Record<T, Part>; value: T; children: Snippet } = $props();
</script>

<Tabs.Root class="fill" bind:value={() => value, (chosen) => (value = chosen as T)}>
  <Tabs.List aria-label="About this session">
    {#snippet child({ props })}
      <div {...props} class="parts">
        {#each Object.entries<Part>(parts) as [name, { label, figure, text, icon: Glyph, tone }] (name)}
          <Tabs.Trigger value={name}>
            {#snippet child({ props })}
              <button {...props} data-tone={tone}>
                <span class="label one-line">{label}</span>
                <span class="glyph"><Glyph size={14} strokeWidth={2.2} /></span>
                <strong class="figures">{figure?.toLocaleString() ?? "–"}</strong>
                <span class="text faint small one-line"><Text {text} /></span>
              </button>
            {/snippet}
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
  .parts {
    display: grid;
    flex: none;
    grid-auto-columns: 1fr;
    grid-auto-flow: column;
    gap: 10px;
    padding: 3px var(--gutter) 16px;
  }

  button {
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: center;
    padding: 9px 10px 9px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
  }

  button:hover {
    background: var(--hover);
  }

  button[aria-selected="true"] {
    border-color: var(--ink-soft);
    background: var(--hover);
  }

  .label {
    color: var(--ink-soft);
    font-weight: 500;
  }

  .glyph {
    display: grid;
    width: 24px;
    height: 24px;
    border-radius: var(--radius);
    background: var(--wash, var(--hover));
    color: var(--tone, var(--ink-faint));
    place-items: center;
  }

  strong,
  .text {
    grid-column: 1 / -1;
  }

  strong {
    color: var(--tone, var(--ink));
    font-size: 22px;
    letter-spacing: -0.02em;
    line-height: 26px;
  }
</style>
