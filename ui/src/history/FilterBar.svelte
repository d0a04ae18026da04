<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Select from "../components/Select.svelte";
  import type { Filters } from "../frame/route.svelte";
  import { clientName, serverName } from "../text/format";
  import { fateLabel, FATES, spanLabel, TIMES } from "./filters";
  import TimeSpan from "./TimeSpan.svelte";

  const BETWEEN = "Between…";
  const MENUS = [
    { field: "client", label: "Client", list: "clients", spell: clientName },
    { field: "project", label: "Project", list: "projects", spell: (path: string) => link.shorten(path) },
    { field: "server", label: "Server", list: "servers", spell: serverName },
    { field: "tool", label: "Tool", list: "tools", spell: String },
  ] as const;

  type Props = { filters: Filters; onchange: (change: Filters) => void; onclear?: () => void };

  let { filters, onchange, onclear }: Props = $props();
  let preset = $state<{ name: string; since?: number }>();
  let asking = $state(false);
  const time = $derived(preset && preset.since === filters.since && !filters.until ? preset.name : spanLabel(filters));
  // Fetched as the user reaches for a menu, and not for each of a thousand calls a second.
  const values = new Live(["servers"], () => call("history.values", { server: filters.server }));

  const named = (names: string[]) => names.map((name) => ({ value: name, label: name }));

  function chooseFate(name: string) {
    const { decision, outcome, ran } = FATES.find(({ label }) => label === name) ?? {};
    onchange({ decision, outcome, ran });
  }

  function chooseTime(name: string) {
    asking = name === BETWEEN;
    if (asking) return;
    preset = { name, since: TIMES[name]?.() };
    onchange({ since: preset.since, until: undefined });
  }

  function choose(field: (typeof MENUS)[number]["field"], value: string) {
    onchange({ [field]: value || undefined, ...(field === "server" && { tool: undefined }) });
    values.reload();
  }
</script>

<div class="toolbar" role="group" aria-label="Filters" onpointerenter={values.reload} onfocusin={values.reload}>
  <span class={{ set: filters.decision ?? filters.outcome ?? filters.ran !== undefined }}>
    <Select
      label="Decision"
      value={fateLabel(filters)}
      options={named(FATES.map(({ label }) => label))}
      onchange={chooseFate}
    />
  </span>
  {#each MENUS as { field, label, list, spell } (field)}
    {const names = $derived(new Set([...(values.value?.[list] ?? []), filters[field] ?? ""]))}
    <span class={{ set: filters[field] }}>
      <Select
        {label}
        value={filters[field] ?? ""}
        options={[
          { value: "", label: `All ${list}` },
          ...[...names].filter(Boolean).map((value) => ({ value, label: spell(value) })),
        ]}
        onchange={(value) => choose(field, value)}
      />
    </span>
  {/each}
  <span class={{ set: filters.since ?? filters.until }}>
    <Select label="Time" value={time} options={named([...Object.keys(TIMES), BETWEEN])} onchange={chooseTime} />
  </span>
  {#if filters.session}
    <Button icon={X} onclick={() => onchange({ session: undefined })}>One session</Button>
  {/if}
  {#if filters.connection}
    <Button icon={X} onclick={() => onchange({ connection: undefined })}>One connection</Button>
  {/if}
  {#if onclear}<Button kind="quiet" onclick={onclear}>Clear</Button>{/if}
</div>

{#if asking}<TimeSpan {filters} {onchange} onclose={() => (asking = false)} />{/if}

<style>
  .toolbar {
    --control: 27px;
    flex-wrap: wrap;
    gap: 6px;
    padding-block: 10px;
    font-size: var(--text-small);
  }

  span {
    display: flex;
    color: var(--ink-soft);
  }

  .set > :global(button) {
    max-width: 260px;
    border-color: var(--ink-soft);
    color: var(--ink);
    font-weight: 500;
  }
</style>
