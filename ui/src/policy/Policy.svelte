<!-- A server's policy as code, or one of the named policies. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Live } from "../api/live.svelte";
  import Select from "../components/Select.svelte";
  import { Draft, drafts } from "./draft.svelte";
  import { policiesFor } from "./named";
  import NewPolicy from "./NewPolicy.svelte";
  import Workbench from "./Workbench.svelte";

  /** It starts on `policy`, or else the server's own, at the rule of `tool` or with `revision` open. */
  type Props = { server: string; clients: string[]; tool?: string; policy?: string; revision?: number };

  let { server, clients, tool, policy, revision }: Props = $props();
  let draft = $state.raw(untrack(() => open(policy ?? server)));
  let switched = $state(false);
  let naming = $state(false);
  const policies = new Live(["servers"], () => policiesFor(server));

  function open(policy: string) {
    const draft = drafts.get(policy) ?? new Draft(policy);
    drafts.set(policy, draft);
    return draft;
  }

  function choose(policy: string) {
    [draft, switched] = [open(policy), true];
  }

  function made(policy: string) {
    choose(policy);
    policies.reload();
  }
</script>

{#key draft}
  <Workbench {server} {clients} {draft} {tool} revision={switched ? undefined : revision}>
    <Select
      label="Policy"
      value={draft.policy}
      options={[...(policies.value ?? []), { value: "", label: "New named policy…" }]}
      onchange={(policy) => (policy ? choose(policy) : (naming = true))}
    />
  </Workbench>
{/key}

{#if naming}<NewPolicy text={draft.text} onmade={made} onclose={() => (naming = false)} />{/if}
