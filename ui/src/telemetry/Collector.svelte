<!-- Takes a collector's URL, or the header that it wants. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";

  const WORDS = {
    "otlp.endpoint": {
      title: "Send the history to a collector",
      text: "Your OpenTelemetry collector gets every call that has not been sent yet, earlier ones too: its tool, server, client, project and what became of it. Arguments go only if you turn that on.",
      label: "URL",
      hint: "For OTLP over HTTP",
      placeholder: "http://localhost:4318",
      verb: "Send",
    },
    "otlp.headers": {
      title: "The collector's header",
      text: "It is kept as a secret, goes to this collector alone, and replaces those that are stored.",
      label: "Header",
      hint: "Its name, a colon and its value",
      placeholder: "Authorization: Bearer …",
      verb: "Save",
    },
  };

  let { key, onclose }: { key: keyof typeof WORDS; onclose: () => void } = $props();
  const { title, text, label, hint, placeholder, verb } = $derived(WORDS[key]);
  let value = $state("");
  const saving = new Action();

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (await saving.run(() => call("settings.set", { key, value }))) onclose();
  }
</script>

<Dialog {title} {text} width={520} failure={saving.failure} {onclose}>
  <form id="collector" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
    <Field {label} {hint}><input name="collector" {placeholder} bind:value /></Field>
  </form>
  {#snippet action()}
    <Button kind="primary" type="submit" form="collector" busy={saving.busy} disabled={!value.trim()}>{verb}</Button>
  {/snippet}
</Dialog>
