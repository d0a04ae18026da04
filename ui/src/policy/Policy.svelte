<!-- A server's policy as code, or one of the named policies. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Live } from "../api/live.svelte";
  import Select from "../components/Select.svelte";
  import { Draft, drafts } from "./draft.svelte";
  import { policiesFor } from "./named";
  import NewPolicy from "./NewPolicy.svelte";
  import Workbench from "./Workbench.svelte";

  let { server, tool }: { server: string; tool?: string } = $props();
  let draft = $state.raw(untrack(() => open(server)));
  let naming = $state(false);
  const policies = new Live(["servers"], () => policiesFor(server));

  function open(policy: string) {
    const draft = drafts.get(policy) ?? new Draft(policy);
    drafts.set(policy, draft);
    return draft;
  }

  function made(policy: string) {
    draft = open(policy);
    policies.reload();
  }
</script>

{#key draft}
  <Workbench {server} {draft} {tool}>
    <Select
      label="Policy"
      value={draft.policy}
      options={[...(policies.value ?? []), { value: "", label: "New named policy…" }]}
      onchange={(policy) => (policy ? (draft = open(policy)) : (naming = true))}
    />
  </Workbench>
{/key}

{#if naming}<NewPolicy text={draft.text} onmade={made} onclose={() => (naming = false)} />{/if}
