<!-- Makes a named policy, for grants to use in place of their server's. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";

  let { text, onmade, onclose }: { text: string; onmade: (name: string) => void; onclose: () => void } = $props();
  let name = $state("");
  const making = new Action();

  async function make() {
    const policy = name.trim();
    if ((await call("policies.list", {})).some((other) => other.name === policy)) {
      throw new Error(`There is a policy named ${policy} already. Choose another name.`);
    }
    await call("policies.set", { policy, content: { kind: "text", text }, base: null, new: true });
    onmade(policy);
    onclose();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void making.run(make);
  }
</script>

<Dialog
  title="New named policy"
  text="It starts as the editor's text. Under Proxy URL, a grant can use it in place of the server's own."
  failure={making.failure}
  {onclose}
>
  <form id="new-policy" autocomplete="off" spellcheck="false" onsubmit={submit}>
    <Field label="Name"><input name="name" placeholder="read-only" bind:value={name} /></Field>
  </form>
  {#snippet action()}
    <Button kind="primary" type="submit" form="new-policy" busy={making.busy} disabled={!name.trim()}>Create</Button>
  {/snippet}
</Dialog>
