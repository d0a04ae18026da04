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
  const automatic = $derived(setting.chosen ? null : setting.automatic);
  const typed = new Typed(() => (automatic ? "" : String(setting.value)));
  const usual = $derived(setting.automatic ?? `${setting.default}`);
  let saved = Promise.resolve(true);

  /** Each waits for the one before: leaving the field for Reset makes two at once. */
  function save(value: string | null): Promise<boolean> {
    const send = async () => {
      await call("settings.set", { key: setting.key, value });
      toast.show({ text: `${title}: ${!value && setting.automatic ? usual : `${value ?? usual} ${unit}`}` });
    };
    return (saved = saved.then(() => saving.run(send)));
  }
</script>

<Row {title} text={text ?? `${setting.description}.`} failure={saving.failure?.message}>
  {#if setting.chosen && (setting.automatic || setting.value !== setting.default)}
    <Button kind="quiet" icon={RotateCcw} label="Reset {title} to {usual}" onclick={() => save(null)} />
  {/if}
  <label>
    <input
      class="figures"
      inputmode="numeric"
      placeholder={setting.automatic ? "Auto" : usual}
      aria-label="{title}, in {unit}"
      aria-invalid={!!saving.failure}
      bind:value={typed.text}
      onchange={() => typed.save((text) => save(text.trim() || null))}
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
