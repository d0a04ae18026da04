<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Token } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import Select from "../components/Select.svelte";
  import { policiesFor } from "../policy/named";

  type Props = { server: string; client: string; onmade: (client: string, token: Token) => void; onclose: () => void };

  let { server, client: known, onmade, onclose }: Props = $props();
  let client = $state(untrack(() => known));
  let policy = $state<string>();
  const policies = new Live([], () => policiesFor(server));
  const adding = new Action();

  async function add() {
    // The token must be shown even if the dialog is closed meanwhile.
    const [name, show] = [client.trim(), onmade];
    show(name, await call("grants.add", { server, client: name, policy: policy ?? null }));
    onclose();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void adding.run(add);
  }
</script>

<Dialog
  title="Add a grant"
  text="One client gets a token for this server's proxy URL."
  failure={adding.failure}
  {onclose}
>
  <form id="add-grant" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
    <Field label="Client" hint="As the history will name it">
      <input name="client" placeholder="my-agent" bind:value={client} />
    </Field>
    <div class="policy">
      <span>Policy</span>
      <Select
        label="Policy"
        value={policy ?? server}
        options={policies.value ?? []}
        onchange={(name) => (policy = name)}
      />
    </div>
    <p class="faint small">For other rules, first make a named policy in the Policy tab.</p>
  </form>
  {#snippet action()}
    <Button kind="primary" type="submit" form="add-grant" busy={adding.busy} disabled={!client.trim()}>Add</Button>
  {/snippet}
</Dialog>

<style>
  .policy {
    display: flex;
    align-items: center;
    gap: 10px;
    margin: 12px 0 6px;
    font-weight: 500;
  }
</style>
