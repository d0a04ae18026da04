<script lang="ts">
  import { untrack } from "svelte";
  import type { Decision, Server } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Select from "../components/Select.svelte";
  import { DECISIONS } from "../components/tones";
  import type { Filters } from "../frame/route.svelte";
  import { clientName } from "../text/format";
  import CallDetail from "./CallDetail.svelte";
  import CallList from "./CallList.svelte";

  let { servers, initial = {} }: { servers: Server[]; initial?: Filters } = $props();
  let filters = $state.raw(untrack(() => initial));
  let selected = $state<number>();

  const tools = new Live(["servers"], async () => {
    const { server } = filters;
    return server ? (await call("servers.tools", { server })).tools.map((tool) => tool.name) : [];
  });

  function filter(change: Filters) {
    filters = { ...filters, ...change };
    selected = undefined;
    if ("server" in change) tools.reload();
  }

  function options(all: string, names: string[], spell = (name: string) => name) {
    return [
      { value: "", label: all },
      ...[...new Set(names)].sort().map((name) => ({ value: name, label: spell(name) })),
    ];
  }

  const filtered = $derived(Object.values(filters).some(Boolean));
  const clear = () => filter({ server: undefined, client: undefined, tool: undefined, decision: undefined });
</script>

<Header title="History" subtitle="Every call, as it happens." />

<div class="toolbar">
  <Select
    label="Decision"
    value={filters.decision ?? ""}
    options={[
      { value: "", label: "All decisions" },
      ...Object.entries(DECISIONS).map(([value, { label }]) => ({ value, label })),
    ]}
    onchange={(decision) => filter({ decision: (decision || undefined) as Decision | undefined })}
  />
  <Select
    label="Client"
    value={filters.client ?? ""}
    options={options(
      "All clients",
      servers.flatMap((server) => server.clients),
      clientName,
    )}
    onchange={(client) => filter({ client: client || undefined })}
  />
  <Select
    label="Server"
    value={filters.server ?? ""}
    options={options(
      "All servers",
      servers.map((server) => server.name),
    )}
    onchange={(server) => filter({ server: server || undefined, tool: undefined })}
  />
  {#if filters.server}
    <Select
      label="Tool"
      value={filters.tool ?? ""}
      options={options("All tools", tools.value ?? [])}
      onchange={(tool) => filter({ tool: tool || undefined })}
    />
  {/if}
  {#if filtered}<Button kind="quiet" onclick={clear}>Clear</Button>{/if}
</div>

<div class="panes">
  {#key filters}<CallList {filters} onclear={filtered ? clear : undefined} bind:selected />{/key}
  {#if selected !== undefined}
    <section aria-label="The chosen call">
      {#key selected}<CallDetail id={selected} onclose={() => (selected = undefined)} />{/key}
    </section>
  {/if}
</div>

<style>
  .toolbar {
    padding-top: 2px;
  }

  .panes {
    display: flex;
    flex: 1;
    min-height: 0;
    border-top: 1px solid var(--line);
  }

  section {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(330px, 38%, 460px);
    border-left: 1px solid var(--line);
  }
</style>
