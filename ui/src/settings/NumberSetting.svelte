<script lang="ts">
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import { Action } from "../api/action.svelte";
  import type { Setting } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import { toast } from "../components/toast.svelte";
  import Row from "./Row.svelte";

  let { setting, title, unit, text }: { setting: Setting; title: string; unit: string; text?: string } = $props();
  const saving = new Action();
  // Through a value of its own, so that a fresh list of settings does not wipe what is being typed.
  const stored = $derived(String(setting.value));
  let typed = $derived(stored);

  function save(value: string | null) {
    return saving.run(async () => {
      await call("settings.set", { key: setting.key, value });
      typed = value ?? String(setting.default);
      toast.show({ text: `${title}: ${typed} ${unit}` });
    });
  }
</script>

<Row {title} text={text ?? `${setting.description}.`} failure={saving.failure?.message}>
  {#if setting.value !== setting.default}
    <Button kind="quiet" icon={RotateCcw} label="Reset {title} to {setting.default}" onclick={() => save(null)} />
  {/if}
  <label>
    <input
      class="figures"
      inputmode="numeric"
      aria-label="{title}, in {unit}"
      aria-invalid={!!saving.failure}
      bind:value={typed}
      onchange={() => save(typed.trim() || null)}
    />
    <span class="faint">{unit}</span>
  </label>
</Row>

<style>
  label {
    display: grid;
    flex: none;
    grid-template-columns: 76px 52px;
    align-items: center;
    gap: 8px;
  }

  input {
    text-align: end;
  }
</style>
