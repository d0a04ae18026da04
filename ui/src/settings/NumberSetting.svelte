<script lang="ts">
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import { Action } from "../api/action.svelte";
  import type { Setting } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import { toast } from "../components/toast.svelte";
  import { Typed } from "../components/typed.svelte";
  import Row from "./Row.svelte";

  let { setting, title, unit, text }: { setting: Setting; title: string; unit: string; text?: string } = $props();
  const saving = new Action();
  const typed = new Typed(() => String(setting.value));
  let saved = Promise.resolve();

  /** Each waits for the one before: leaving the field for Reset makes two at once. */
  function save(value: string | null) {
    const text = value ?? String(setting.default);
    const send = async () => {
      await call("settings.set", { key: setting.key, value });
      toast.show({ text: `${title}: ${text} ${unit}` });
    };
    typed.show(text);
    saved = saved.then(() => saving.run(send));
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
      bind:value={typed.text}
      onchange={() => save(typed.enter().trim() || null)}
      onblur={typed.leave}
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
