<!-- A rule for all servers, about what a call would do. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Edit } from "../api/generated";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Select from "../components/Select.svelte";
  import { PROJECT, type Draft } from "../rules/draft";
  import Values from "../rules/Values.svelte";

  const KINDS = {
    "Never touch these folders": ["deny_if", "paths", "path_within"],
    "Never change these folders": ["deny_if", "writes", "path_within"],
    "Ask before touching these folders": ["ask_if", "paths", "path_within"],
    "Change only these folders": ["require", "writes", "path_within"],
    "Never reach these sites": ["deny_if", "hosts", "site_in"],
    "Never run these commands": ["deny_if", "commands", "command_is"],
    "Ask before running these commands": ["ask_if", "commands", "command_is"],
  } as const;
  type Kind = keyof typeof KINDS;

  let { onsave, onclose }: { onsave: (edit: Edit) => Promise<void>; onclose: () => void } = $props();
  let kind = $state<Kind>("Never touch these folders");
  let draft = $state(blank("Never touch these folders"));
  const saving = new Action();

  function blank(kind: Kind): Draft {
    const [list, effect, op] = KINDS[kind];
    return { path: `effects.${effect}.*`, op, value: list === "require" ? `[${PROJECT}]` : "[]" };
  }

  function choose(chosen: Kind) {
    const next = blank(chosen);
    const keepsValues = next.op === draft.op && draft.value !== blank(kind).value;
    [kind, draft] = [chosen, keepsValues ? { ...draft, path: next.path } : next];
  }

  async function save() {
    const conditions = [$state.snapshot(draft)];
    await onsave({ kind: "add_entry", tool: null, list: KINDS[kind][0], conditions, message: null });
    onclose();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void saving.run(save);
  }
</script>

<Dialog
  title="A rule for all servers"
  text="It holds for file tools and shell lines alike. What a program does by itself, once started, is not seen."
  width={560}
  failure={saving.failure}
  {onclose}
>
  <form id="protection" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
    <div>
      <Select
        label="Rule"
        value={kind}
        options={(Object.keys(KINDS) as Kind[]).map((value) => ({ value, label: value }))}
        onchange={choose}
      />
    </div>
    {#key kind}<Values schema={null} bind:draft />{/key}
  </form>
  {#snippet action()}<Button kind="primary" type="submit" form="protection" busy={saving.busy}>Save</Button>{/snippet}
</Dialog>

<style>
  form {
    display: grid;
    gap: 10px;
  }
</style>
