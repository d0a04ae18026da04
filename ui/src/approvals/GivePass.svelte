<!-- A yes given beforehand, as before going away. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Server } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call, pickFolder } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Notice from "../components/Notice.svelte";
  import Select from "../components/Select.svelte";
  import { toast } from "../components/toast.svelte";
  import Conditions from "../rules/Conditions.svelte";
  import { written, type Draft } from "../rules/draft";
  import { clientName } from "../text/format";

  const MINUTES = { 15: "15 minutes", 60: "1 hour", 480: "8 hours", 1440: "1 day", 10080: "7 days", 43200: "30 days" };

  let { servers, ongiven, onclose }: { servers: Server[]; ongiven: () => void; onclose: () => void } = $props();
  let server = $state(untrack(() => servers[0]?.name ?? ""));
  let chosen = $state<{ tool?: string; client?: string; project?: string }>({});
  let minutes = $state("60");
  let conditions = $state<Draft[]>([]);
  const giving = new Action();

  const known = new Live(["servers"], async () => {
    const [{ tools }, past, open] = await Promise.all([
      call("servers.tools", { server }),
      call("history.values", {}),
      call("connections.list", {}),
    ]);
    // The likeliest come first, and so are the defaults.
    open.sort((one, other) => Number(other.server === server) - Number(one.server === server));
    tools.sort((one, other) => Number(other.control.kind === "ask") - Number(one.control.kind === "ask"));
    const granted = servers.find(({ name }) => name === server)?.clients ?? [];
    return {
      tools,
      clients: [...open.map(({ client }) => client), ...granted, ...past.clients],
      projects: [...open.flatMap(({ project }) => project ?? []), ...past.projects],
    };
  });
  const tool = $derived(chosen.tool ?? known.value?.tools[0]?.name);
  const schema = $derived(known.value?.tools.find(({ name }) => name === tool)?.input_schema ?? null);
  const client = $derived(chosen.client ?? known.value?.clients[0]);
  const project = $derived(chosen.project ?? known.value?.projects[0] ?? "");
  const failure = $derived(giving.failure ?? known.failure);

  const options = (values: string[] = [], spell = (value: string) => value) =>
    [...new Set(values)].map((value) => ({ value, label: spell(value) }));

  function chooseServer(name: string) {
    [server, chosen, conditions, known.value] = [name, {}, [], undefined];
    known.reload();
  }

  async function browse() {
    chosen.project = (await pickFolder()) ?? chosen.project;
  }

  async function give() {
    if (tool === undefined || client === undefined) return;
    // Joined as text, so that no number is rounded.
    const list = (await written(conditions, schema)).map(
      ({ path, op, value }) => `{"path":${JSON.stringify(path)},"op":${JSON.stringify(op)},"value":${value}}`,
    );
    const narrowed = { project: project || undefined, conditions: list.length ? `[${list.join()}]` : undefined };
    await call("passes.add", { server, client, tool, minutes: Number(minutes), ...narrowed });
    ongiven();
    onclose();
  }
</script>

<Dialog
  title="Give a pass"
  text="A yes to the policy's questions about one tool. Denials, limits and guards still hold."
  width={620}
  {failure}
  {onclose}
>
  <div class="form">
    <span class="faint">Server</span>
    <Select label="Server" value={server} options={options(servers.map(({ name }) => name))} onchange={chooseServer} />
    <span class="faint">Tool</span>
    <Select
      label="Tool"
      value={tool ?? ""}
      options={options(known.value?.tools.map(({ name }) => name))}
      onchange={(name) => ([chosen.tool, conditions] = [name, []])}
    />
    <span class="faint">Client</span>
    <Select
      label="Client"
      value={client ?? ""}
      options={options(known.value?.clients, clientName)}
      onchange={(client) => (chosen.client = client)}
    />
    <span class="faint">Project</span>
    <div class="project">
      <Select
        label="Project"
        value={project}
        options={options([project, ...(known.value?.projects ?? []), ""], (path) => link.shorten(path) || "No project")}
        onchange={(project) => (chosen.project = project)}
      />
      <Button onclick={() => browse().catch(toast.fail)}>Choose…</Button>
    </div>
    <span class="faint">For</span>
    <Select
      label="How long"
      value={minutes}
      options={Object.entries(MINUTES).map(([value, label]) => ({ value, label }))}
      onchange={(value) => (minutes = value)}
    />
  </div>
  <div class="conditions">
    <p class="faint">{conditions.length ? "Only when" : "With any arguments, unless you add a condition."}</p>
    <Conditions permits {schema} bind:conditions />
  </div>
  {#if known.value && client === undefined}
    <Notice tone="ask" text="No client has connected yet, so there is nobody to give a pass to." />
  {/if}
  {#snippet action()}
    <Button
      kind="primary"
      busy={giving.busy}
      disabled={tool === undefined || client === undefined}
      onclick={() => giving.run(give)}
    >
      Give the pass
    </Button>
  {/snippet}
</Dialog>

<style>
  .form {
    display: grid;
    grid-template-columns: 64px 1fr;
    align-items: center;
    gap: 8px;
  }

  .conditions {
    display: grid;
    gap: 6px;
  }

  .project {
    display: grid;
    grid-template-columns: 1fr auto;
    gap: 8px;
  }

  .form > :global(button),
  .project > :global(button:first-of-type) {
    justify-content: space-between;
    max-width: none;
  }
</style>
