<!-- Allow · Limit · Ask · Deny · Hide. Arrow keys only move, so that passing over Allow allows nothing. -->
<script lang="ts" generics="T extends string">
  import { ToggleGroup } from "bits-ui";
  import { CONTROLS, type Look, type Tone } from "../components/tones";

  type Props = {
    label: string;
    kinds: readonly T[];
    /** For other kinds than a tool's. */
    looks?: Record<T, Look>;
    /** Absent where a group's tools differ. */
    value: T | undefined;
    /** The value comes from the default, not from a rule of its own. */
    inherited?: boolean;
    onchoose: (kind: T) => void;
  };

  let { label, kinds, looks, value, inherited = false, onchoose }: Props = $props();

  let focused = $state<T>();
  /** Tab lands on what is chosen, so that Tab and Space change nothing by accident. */
  const stop = $derived(focused ?? value ?? kinds[0]);

  /** A second press on the chosen one arrives as no choice. It makes an inherited value the tool's own. */
  function choose(kind: string) {
    const chosen = (kind as T) || (inherited ? value : undefined);
    if (chosen) onchoose(chosen);
  }
</script>

<ToggleGroup.Root type="single" bind:value={() => value ?? "", choose}>
  {#snippet child({ props })}
    <div {...props} role="radiogroup" aria-label={label} class={{ inherited }}>
      {#each kinds as kind (kind)}
        {const look = $derived(looks?.[kind] ?? CONTROLS[kind as Tone])}
        <ToggleGroup.Item value={kind}>
          {#snippet child({ props })}
            <button
              {...props}
              data-tone={look.tone}
              tabindex={kind === stop ? 0 : -1}
              onfocus={() => (focused = kind)}
              onblur={() => (focused = undefined)}
            >
              {#if kind === value}<look.icon size={12} strokeWidth={2.5} />{/if}{look.label}
            </button>
          {/snippet}
        </ToggleGroup.Item>
      {/each}
    </div>
  {/snippet}
</ToggleGroup.Root>

<style>
  div {
    display: flex;
    flex: none;
    padding: 2px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--sunken);
  }

  button {
    display: flex;
    align-items: center;
    justify-content: center;
    gap: 3px;
    width: clamp(58px, 5.6vw, 66px);
    height: 24px;
    border: 1px solid transparent;
    border-radius: 6px;
    color: var(--ink-faint);
    font-size: var(--text-small);
    font-weight: 500;
    outline-offset: 0;
  }

  button:hover {
    background: var(--hover);
    color: var(--ink);
  }

  button[aria-checked="true"] {
    border-color: color-mix(in srgb, var(--tone) 28%, transparent);
    background: var(--wash);
    box-shadow: var(--shadow-small);
    color: var(--tone);
    font-weight: 600;
  }

  .inherited button[aria-checked="true"] {
    border: 1px dashed color-mix(in srgb, var(--tone) 55%, transparent);
    background: none;
    box-shadow: none;
  }
</style>
