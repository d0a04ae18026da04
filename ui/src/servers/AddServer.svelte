<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { AddServer, NewLaunch, Preset } from "../api/generated";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import Select from "../components/Select.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { count } from "../text/format";
  import { visible } from "../text/visible";
  import { pairs } from "./pairs";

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
  let form = $state({ name: "", line: "", env: "", cwd: "", url: "", headers: "", snippet: "" });
  let preset = $state<Preset | "">("");
  const adding = new Action();
  /** The snippet's placeholders, which its client would have filled in, with what was typed for each. */
  let blanks = $state<Record<string, string>>({});
  /** A server that is being tried. Calling it off calls off those that came with it. */
  let trying: string | undefined;

  async function read(): Promise<AddServer[]> {
    const name = form.name.trim();
    if (way === "snippet") return readSnippet(name);
    if (!name) throw new Error("Give the server a name.");
    const launch: NewLaunch =
      way === "url"
        ? { kind: "remote", url: form.url.trim(), headers: pairs(form.headers, ":") }
        : { kind: "line", line: form.line, env: pairs(form.env, "=") };
    return [{ name, launch, cwd: form.cwd, unchecked: false, surroundings: null }];
  }

  async function readSnippet(name: string) {
    const given = Object.entries(blanks).map(([blank, value]) => [blank, value.trim()]);
    const values = Object.fromEntries(given.filter(([, value]) => value));
    const pasted = await call("servers.read_pasted", { text: form.snippet, name, values });
    if (!pasted.blanks.length) return pasted.servers;
    for (const blank of pasted.blanks) blanks[blank] ??= "";
    throw new Error("The snippet leaves some values to its client. Fill them in above.");
  }

  async function add(unchecked: boolean, signal: AbortSignal) {
    const servers = (await read()).map((server) => ({ ...server, unchecked, preset: preset || undefined }));
    signal.throwIfAborted();
    trying = servers[0]?.name;
    const saved = await call("servers.add_all", { servers }).finally(() => (trying = undefined));
    // A Cancel that came too late gets this message too.
    const only = saved.length === 1 ? saved[0]?.server.name : undefined;
    const notes = saved.flatMap(({ server, notes }) => notes.filter((note) => !only || note !== server.inherited));
    toast.show({ text: [`Added ${only ?? count(saved.length, "server")}.`, ...new Set(notes)].join(" ") });
    if (signal.aborted) return;
    if (only) go({ screen: "server", server: only });
    onclose();
  }

  function stop() {
    adding.cancel();
    if (trying) call("servers.cancel", { server: trying }).catch(toast.fail);
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void adding.run((signal) => add(false, signal));
  }
</script>

<Dialog
  title="Add a server"
  text="Toolbooth starts it once to list its tools."
  width={540}
  failure={adding.failure}
  {stop}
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
        <Field label="Folder" hint="Optional">
          <input name="cwd" class="code" placeholder="Each client's own" bind:value={form.cwd} />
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
          <textarea
            name="snippet"
            class="code"
            rows="7"
            placeholder={EXAMPLE}
            bind:value={form.snippet}
            oninput={() => (blanks = {})}></textarea>
        </Field>
        {#each Object.keys(blanks) as blank (blank)}
          <Field label="Value for {visible(blank)}">
            <input name="blank" class="code" bind:value={blanks[blank]} />
          </Field>
        {/each}
      {/if}
      <div class="preset">
        First rules <Select label="First rules" value={preset} options={PRESETS} onchange={(one) => (preset = one)} />
      </div>
    </form>
  </Tabs>
  {#snippet action()}
    {#if adding.failure?.code === "unreachable"}
      <Button onclick={() => adding.run((signal) => add(true, signal))}>Add it anyway</Button>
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
