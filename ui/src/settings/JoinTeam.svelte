<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";

  let { onclose }: { onclose: () => void } = $props();
  let source = $state("");
  let key = $state("");
  const joining = new Action();

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (await joining.run(() => call("team.join", { source, key }))) onclose();
  }
</script>

<Dialog
  title="Join a team"
  text="Its rules will hold on top of your own, and follow what it publishes. Whoever runs the team gives you both of these."
  width={520}
  failure={joining.failure}
  {onclose}
>
  <form id="join-team" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
    <Field label="Baseline" hint="Its URL, or the path of its file">
      <input name="source" placeholder="https://example.com/baseline.json" bind:value={source} />
    </Field>
    <Field label="Public key" hint="It proves that the baseline is the team's">
      <input name="key" placeholder="RW…" bind:value={key} />
    </Field>
  </form>
  {#snippet action()}
    <Button kind="primary" type="submit" form="join-team" busy={joining.busy} disabled={!source.trim() || !key.trim()}>
      Join
    </Button>
  {/snippet}
</Dialog>

<style>
  form {
    display: grid;
    gap: 14px;
  }
</style>
