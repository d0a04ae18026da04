<!-- Pausing less than everything: a client, a server or one connection. -->
<script lang="ts">
  import type { Pause, Server } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import { Action } from "../api/action.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Text from "../components/Text.svelte";
  import Toggle from "../components/Toggle.svelte";
  import { BUILTIN, clientName, serverName } from "../text/format";

  let { pauses, servers, onclose }: { pauses: Pause[]; servers: Server[]; onclose: () => void } = $props();
  const connections = new Live(["status", "servers"], () => call("connections.list", {}));
  const setting = new Action();

  const groups = $derived<Record<string, { name: string; only: Pause }[]>>({
    Clients: [
      ...new Set([
        ...servers.flatMap(({ clients }) => clients),
        ...(connections.value ?? []).map(({ client }) => client),
      ]),
    ].map((client) => ({
      name: client === "other" ? "Other clients" : clientName(client),
      only: { client },
    })),
    Servers: [BUILTIN, ...servers.map(({ name }) => name)].map((server) => ({
      name: serverName(server),
      only: { server },
    })),
    Connections: (connections.value ?? []).map(({ id, client, server, project }) => ({
      name: `${clientName(client)} on ${serverName(server)}${project ? `, in ${link.shorten(project)}` : ""}`,
      only: { connection: id },
    })),
  });

  const key = ({ client, server, connection }: Pause) => JSON.stringify([client, server, connection]);
</script>

<Dialog
  title="Pause some calls"
  text="What you switch on here is refused until you resume it."
  width={480}
  failure={setting.failure}
  cancel="Done"
  {onclose}
>
  {#each Object.entries(groups).filter(([, rows]) => rows.length) as [title, rows] (title)}
    <section>
      <h3>{title}</h3>
      <div class="sheet">
        {#each rows as { name, only } (key(only))}
          {const on = $derived(pauses.some((pause) => key(pause) === key(only)))}
          <div class="sheet-row">
            <span class="spacer one-line"><Text text={name} /></span>
            {#if on}<span class="faint small">Paused</span>{/if}
            <Toggle
              label="Pause {name}"
              {on}
              onchange={(paused) => setting.run(() => call("pause", { paused, only }))}
            />
          </div>
        {/each}
      </div>
    </section>
  {/each}
</Dialog>

<style>
  section {
    display: grid;
    gap: 5px;
  }

  .sheet-row {
    min-height: 0;
    padding-block: 7px;
  }
</style>
