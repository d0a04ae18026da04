<script lang="ts">
  import { RadioGroup } from "bits-ui";
  import type { Preset } from "../api/generated";
  import { PRESETS } from "../settings/presets";

  let { value, onchange }: { value: Preset; onchange: (value: Preset) => void } = $props();
</script>

<RadioGroup.Root
  orientation="horizontal"
  aria-label="Preset"
  bind:value={() => value, (chosen) => onchange(chosen as Preset)}
>
  {#snippet child({ props })}
    <div {...props}>
      {#each PRESETS as preset (preset.value)}
        <RadioGroup.Item value={preset.value}>
          {#snippet child({ props })}
            <button {...props}>
              <strong>{preset.label}</strong>
              <span class="faint small">{preset.text}</span>
            </button>
          {/snippet}
        </RadioGroup.Item>
      {/each}
    </div>
  {/snippet}
</RadioGroup.Root>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 10px;
  }

  button {
    display: grid;
    align-content: start;
    gap: 3px;
    padding: 11px 14px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-large);
  }

  button:hover {
    background: var(--hover);
  }

  strong {
    display: flex;
    align-items: center;
    justify-content: space-between;
  }

  strong::after {
    box-sizing: border-box;
    width: 15px;
    height: 15px;
    border: 1.5px solid var(--line-strong);
    border-radius: 50%;
    content: "";
  }

  [aria-checked="true"] {
    border-color: var(--ink);
    box-shadow: 0 0 0 0.5px var(--ink);
  }

  [aria-checked="true"] strong::after {
    border: 4.5px solid var(--ink);
  }
</style>
