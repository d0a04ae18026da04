<script lang="ts" generics="T extends string">
  import Check from "@lucide/svelte/icons/check";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import { Select } from "bits-ui";
  import Text from "./Text.svelte";

  type Props = { label: string; value: T; options: { value: T; label: string }[]; onchange: (value: T) => void };

  let { label, value, options, onchange }: Props = $props();

  // bits-ui takes the empty string for no choice, which here is a choice like any other.
  const key = (value: string) => `=${value}`;
  const current = $derived(options.find((option) => option.value === value)?.label ?? value);

  /** A frame late, since a list that has just opened has no size yet. */
  function reveal({ parentElement: item }: HTMLElement) {
    requestAnimationFrame(() => item?.scrollIntoView({ block: "nearest" }));
  }
</script>

<Select.Root type="single" bind:value={() => key(value), (chosen) => onchange(chosen.slice(1) as T)}>
  <Select.Trigger>
    {#snippet child({ props })}
      <button {...props} aria-label="{label}: {current}">
        <span class="one-line"><Text text={current} /></span><ChevronDown size={13} class="faint" />
      </button>
    {/snippet}
  </Select.Trigger>
  <Select.Portal>
    <Select.Content class="popup" align="start" sideOffset={4} aria-label={label}>
      {#each options as option (option.value)}
        <Select.Item class="popup-item" value={key(option.value)} label={option.label}>
          {#snippet children({ highlighted })}
            <span class="one-line spacer" {@attach highlighted && reveal}><Text text={option.label} /></span>
            {#if option.value === value}<Check size={13} />{/if}
          {/snippet}
        </Select.Item>
      {/each}
    </Select.Content>
  </Select.Portal>
</Select.Root>

<style>
  button {
    display: inline-flex;
    align-items: center;
    gap: 6px;
    max-width: min(240px, 100%);
    height: var(--control);
    padding: 0 8px 0 10px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius);
    background: var(--raised);
    box-shadow: var(--shadow-small);
  }
</style>
