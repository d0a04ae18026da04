<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";

  let { onclose }: { onclose: () => void } = $props();
  let password = $state("");
  const saving = new Action();

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (await saving.run(() => call("team.set_password", { password }))) onclose();
  }
</script>

<Dialog
  title="Password for shared limits"
  text="That of the team's Redis. It is kept with your other secrets, and never shown again."
  failure={saving.failure}
  {onclose}
>
  <form id="team-password" autocomplete="off" onsubmit={submit}>
    <Field label="Password"><input name="password" type="password" bind:value={password} /></Field>
  </form>
  {#snippet action()}
    <Button kind="primary" type="submit" form="team-password" busy={saving.busy} disabled={!password}>Save</Button>
  {/snippet}
</Dialog>
