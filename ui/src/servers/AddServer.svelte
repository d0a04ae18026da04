<script lang="ts">
  import { onDestroy } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Preset } from "../api/generated";
  import { call, Failure } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import Select from "../components/Select.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { count } from "../text/format";
  import { fromSnippet, pairs, type NewServer } from "./launch";

  const WAYS = { command: "Command", url: "URL", snippet: "Paste JSON" };
  const PRESETS: { value: Preset | ""; label: string }[] = [
    { value: "", label: "As in Settings" },
    { value: "balanced", label: "Balanced" },
    { value: "strict", label: "Strict" },
    { value: "observe", label: "Observe" },
  ];
  const EXAMPLE = '{\n  "mcpServers": {\n    "files": { "command": "npx", "args": ["…"] }\n  }\n}';

  let { onclose }: { onclose: () => void } = $props();
  let way = $state<keyof typeof WAYS>("command");
  let form = $state({ name: "", line: "", env: "", url: "", headers: "", snippet: "" });
  let preset = $state<Preset | "">("");
  const adding = new Action();
  /** Where one server of a snippet fails, a second try skips those that worked. */
  const added: string[] = [];
  let closed = false;
  onDestroy(() => (closed = true));

  function read(): NewServer[] {
    const name = form.name.trim();
    if (way === "snippet") return fromSnippet(form.snippet, name);
    if (!name) throw new Error("Give the server a name.");
    if (way === "url")
      return [{ name, launch: { kind: "remote", url: form.url.trim(), headers: pairs(form.headers, ":") } }];
    return [{ name, launch: { kind: "line", line: form.line, env: pairs(form.env, "=") } }];
  }

  async function add(unchecked: boolean) {
    const servers = read();
    for (const server of servers.filter(({ name }) => !added.includes(name))) {
      await call("servers.add", { ...server, unchecked, surroundings: null, preset: preset || undefined }).catch(
        ({ code, message }: Failure) => {
          throw new Failure(code, servers.length > 1 ? `${server.name}: ${message}` : message);
        },
      );
      added.push(server.name);
    }
    toast.show({ text: `Added ${added.length === 1 ? added[0] : count(added.length, "server")}.` });
    if (closed) return;
    if (added.length === 1 && added[0]) go({ screen: "server", server: added[0] });
    onclose();
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    await adding.run(() => add(false));
    if (closed && adding.failure) toast.fail(adding.failure);
  }
</script>

<Dialog
  title="Add a server"
  text="Toolbooth starts it once to list its tools."
  width={540}
  failure={adding.failure}
  {onclose}
>
  <Tabs
    label="How to add it"
    tabs={WAYS}
    bind:value={() => way, (chosen) => ([way, adding.failure] = [chosen, undefined])}
  >
    <form id="add-server" autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
      <Field label="Name" hint={way === "snippet" ? "Optional" : undefined}>
        <input name="name" placeholder={way === "snippet" ? "As in the snippet" : "files"} bind:value={form.name} />
      </Field>
      {#if way === "command"}
        <Field label="Command">
          <input
            name="command"
            class="code"
            placeholder="npx -y @modelcontextprotocol/server-filesystem ~/code"
            bind:value={form.line}
          />
        </Field>
        <Field label="Environment" hint="Optional, one variable a line">
          <textarea name="env" class="code" rows="3" placeholder="API_KEY=…" bind:value={form.env}></textarea>
        </Field>
      {:else if way === "url"}
        <Field label="URL">
          <input name="url" class="code" placeholder="https://mcp.example.com/mcp" bind:value={form.url} />
        </Field>
        <Field label="Headers" hint="Optional, one a line">
          <textarea name="headers" class="code" rows="3" placeholder="Authorization: Bearer …" bind:value={form.headers}
          ></textarea>
        </Field>
      {:else}
        <Field label="Snippet" hint="From a server's README or a client's settings">
          <textarea name="snippet" class="code" rows="7" placeholder={EXAMPLE} bind:value={form.snippet}></textarea>
        </Field>
      {/if}
      <div class="preset">
        First rules <Select label="First rules" value={preset} options={PRESETS} onchange={(one) => (preset = one)} />
      </div>
    </form>
  </Tabs>
  {#snippet action()}
    {#if adding.failure?.code === "unreachable"}
      <Button onclick={() => adding.run(() => add(true))}>Add it anyway</Button>
    {/if}
    <Button kind="primary" type="submit" form="add-server" busy={adding.busy}>
      {adding.busy ? "Listing its tools…" : "Add"}
    </Button>
  {/snippet}
</Dialog>

<style>
  form {
    display: grid;
    gap: 12px;
    padding-top: 14px;
  }

  .preset {
    display: flex;
    align-items: center;
    gap: 10px;
    font-weight: 500;
  }
</style>
