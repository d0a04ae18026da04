<!-- Changes how a server is reached. Its stored secrets never come here: each is kept, replaced or forgotten by name. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { EditServer, FileChange, NewLaunch, Server } from "../api/generated";
  import { call, type Failure } from "../api/shell";
  import { restarts } from "../clients/changes";
  import Changes from "../clients/Changes.svelte";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import Notice from "../components/Notice.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { toast } from "../components/toast.svelte";
  import { launchLine } from "../text/format";
  import { pairs } from "./pairs";

  const WAYS = { local: "Command", remote: "URL" };

  let { server, onclose }: { server: Server; onclose: () => void } = $props();
  const { name, launch: old } = untrack(() => server);
  let way = $state(old.kind);
  let targets = $state({ local: "", remote: "", [old.kind]: launchLine(old) });
  let secrets = $state({ local: "", remote: "" });
  let stored = $state((old.kind === "local" ? old.env : old.headers).map((name) => ({ name, kept: true })));
  let cwd = $state((old.kind === "local" && old.cwd) || "");
  /** What an edit would do to the entries that launch the server. */
  let previewed = $state.raw<{ request: string; files: FileChange[] }>();
  let saved = $state(false);
  const saving = new Action();
  const local = $derived(way === "local");

  /** A header was given for one host, and goes to no other. */
  const keepable = $derived(way === old.kind && (old.kind === "local" || origin(targets.remote) === origin(old.url)));

  function origin(url: string) {
    return URL.canParse(url) ? new URL(url).origin : undefined;
  }

  function request(): EditServer {
    const given = pairs(secrets[way], local ? "=" : ":");
    const fold = (name: string) => (local ? name : name.toLowerCase());
    const replaced = Object.keys(given).map(fold);
    const staying = stored.filter(({ name, kept }) => keepable && kept && !replaced.includes(fold(name)));
    const keep = staying.map(({ name }) => name);
    return { server: name, launch: read(given), keep, cwd, unchecked: true, surroundings: null };
  }

  async function save(signal: AbortSignal) {
    const edit = request();
    if (previewed?.request !== JSON.stringify(edit)) {
      const files = await call("servers.preview", { edit });
      previewed = files.length ? { request: JSON.stringify(edit), files } : undefined;
      if (previewed) return;
    }
    const { files, notes } = await call("servers.edit", edit);
    const tell = (outcome: string) => toast.show({ text: [outcome, ...notes, ...restarts(files)].join(" ") });
    saved = true;
    tell(`Saved ${name}.`);
    await call("servers.refresh", { server: name, surroundings: null }).catch((failure: Failure) =>
      tell(failure.code === "invalid" ? `Saved ${name}, but did not try it.` : `Saved, but ${name} is not working.`),
    );
    if (!signal.aborted) onclose();
  }

  function read(given: Record<string, string>): NewLaunch {
    if (!local) return { kind: "remote", url: targets.remote.trim(), headers: given };
    // Sent back word for word, a command keeps the parts that are hidden here.
    const same = old.kind === "local" && targets.local === launchLine(old);
    return same
      ? { kind: "local", command: old.command, env: given }
      : { kind: "line", line: targets.local, env: given };
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void saving.run(save);
  }
</script>

<Dialog
  title="Edit {name}"
  text="Its connections end. Its policy, grants and history stay."
  width={previewed ? 720 : 620}
  failure={saving.failure}
  cancel={saved ? "Close" : "Cancel"}
  stop={saved ? saving.cancel : undefined}
  {onclose}
>
  <Tabs label="How it is reached" tabs={WAYS} bind:value={way}>
    <form
      id="edit-server"
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      onsubmit={submit}
      oninput={() => (previewed = undefined)}
    >
      <Field label={WAYS[way]}><input name="target" class="code" bind:value={targets[way]} /></Field>
      {#if keepable && stored.length}
        <div role="group" aria-label="Stored secrets">
          {#each stored as secret (secret.name)}
            <Checkbox label="Keep the stored {secret.name}" bind:checked={secret.kept} />
          {/each}
        </div>
      {:else if stored.length}
        <Notice
          tone="ask"
          text="Saving forgets the stored {stored
            .map(({ name }) => `\`${name}\``)
            .join(', ')}. Give below what it still needs."
        />
      {/if}
      <Field label={local ? "Environment" : "Headers"} hint="To add or replace, one a line">
        <textarea
          name="secrets"
          class="code"
          rows="3"
          placeholder={local ? "API_KEY=…" : "Authorization: Bearer …"}
          bind:value={secrets[way]}></textarea>
      </Field>
      {#if local}
        <Field label="Folder" hint="Optional">
          <input name="cwd" class="code" placeholder="Each client's own" bind:value={cwd} />
        </Field>
      {/if}
    </form>
  </Tabs>
  {#if previewed}
    <div class="preview" role="status" {@attach (element) => element.scrollIntoView()}>
      <p>These entries launch it, so saving changes them too. Each file is backed up first.</p>
      <Changes changes={previewed.files} open />
    </div>
  {/if}
  {#snippet action()}
    <Button kind="primary" type="submit" form="edit-server" busy={saving.busy}>
      {saved ? "Trying it…" : previewed ? "Save and change the entries" : "Save"}
    </Button>
  {/snippet}
</Dialog>

<style>
  .preview {
    display: grid;
    gap: 8px;
  }

  form {
    display: grid;
    gap: 12px;
    padding-top: 14px;
  }
</style>
