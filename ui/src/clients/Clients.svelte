<!-- Does anything go around the booth? -->
<script lang="ts">
  import AppWindow from "@lucide/svelte/icons/app-window";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import X from "@lucide/svelte/icons/x";
  import type { ClientEntry, Server } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call, pickFile } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { revealFocus } from "../frame/focus";
  import Row from "../settings/Row.svelte";
  import { count } from "../text/format";
  import AddProject from "./AddProject.svelte";
  import ClientCard from "./ClientCard.svelte";
  import HookSheet from "./HookSheet.svelte";
  import Merge from "./Merge.svelte";
  import Rewrite, { type Job } from "./Rewrite.svelte";

  let { servers }: { servers: Server[] } = $props();
  const list = new Live(["clients", "servers"], async () => {
    const [found, hooks] = await Promise.all([call("clients.list", { selection: {} }), call("clients.hooks", {})]);
    return { ...found, hooks };
  });
  let job = $state.raw<Job>();
  let merging = $state(false);

  const tracked = $derived(list.value?.files.flatMap((file) => (file.shadowed ? file.entries : [])) ?? []);
  /** An entry that git tracks and its copy count as one. */
  const isCopy = (entry: ClientEntry, path: string) =>
    /\.(claude|config)\.json$/.test(path) &&
    tracked.some(({ name, project }) => name === entry.name && project === entry.project);
  const entries = $derived(
    list.value?.files.flatMap((file) => file.entries.filter((entry) => !isCopy(entry, file.path))) ?? [],
  );
  const direct = $derived(entries.filter((entry) => !entry.protected && !entry.orphaned).map(({ name }) => name));
  const orphans = $derived(entries.filter((entry) => entry.orphaned).map(({ name }) => name));
  const open = $derived(direct.length);
  const hookStates = $derived(list.value?.hooks.hooks.filter(({ state }) => state !== "not_available") ?? []);
  const unhooked = $derived(hookStates.filter(({ state }) => state === "not_installed").length);
  const total = $derived(entries.length);

  // A chosen file's card comes above the button that chose it, before or after the dialog has closed.
  $effect(() => {
    if (total && !job) revealFocus();
  });

  async function protectFile() {
    const file = await pickFile();
    if (file) job = { verb: "Protect", selection: { file } };
  }

  const summary = $derived.by(() => {
    const share = `${open} of ${count(entries.length, "server")}`;
    if (open) return `${share} ${open === 1 ? "goes" : "go"} around the booth: ${[...new Set(direct)].join(", ")}`;
    if (orphans.length) return `No server is left for: ${[...new Set(orphans)].join(", ")}`;
    if (list.value?.files.some((file) => file.problem)) return "A client's settings cannot be read.";
    const unchecked = hookStates.filter(({ state }) => state !== "active").map(({ client_name }) => client_name);
    const sentences = [
      total && "Every server that was found is protected.",
      unchecked.length && `Hooks are not active in: ${[...new Set(unchecked)].join(", ")}`,
    ];
    return sentences.filter(Boolean).join(" ") || "The AI clients on this machine, and their servers.";
  });
</script>

<svelte:window onfocus={list.reload} />

<Header title="Clients" subtitle={summary}>
  <AddProject />
  {#if open || unhooked}
    <Button kind="primary" icon={ShieldCheck} onclick={() => (job = { verb: "Protect", selection: {} })}>
      Protect all
    </Button>
  {/if}
</Header>

<Loaded live={list} what="your AI clients">
  {#snippet children({ files, projects, connected, hooks })}
    <div class="sheets">
      {#if hooks.hooks.length}<HookSheet list={hooks} />{/if}
      {#each files as file (file.client + file.path)}
        <ClientCard {file} {connected} onjob={(next) => (job = next)} />
      {:else}
        <Empty
          icon={AppWindow}
          title="No client's settings were found"
          text="Add a project folder that has some, or copy a snippet into your client from a server's “Connect a client” tab."
        />
      {/each}
      {#if projects.length}
        <section class="sheet" aria-label="Project folders">
          <Row title="Project folders" text="Searched beside those that your clients have opened." />
          {#each projects as folder (folder)}
            <div class="sheet-row folder">
              <code class="spacer one-line"><Text text={link.shorten(folder)} /></code>
              <Button
                kind="quiet"
                icon={X}
                label="Forget {link.shorten(folder)}"
                onclick={() => call("clients.remove_project", { folder }).catch(toast.fail)}
              />
            </div>
          {/each}
        </section>
      {/if}
      <div class="sheet">
        <Row title="A file that is not listed?" text="Protect any client's settings file, wherever it is.">
          <Button onclick={() => protectFile().catch(toast.fail)}>Choose a file…</Button>
        </Row>
        {#if servers.length > 1}
          <Row title="The same server twice?" text="Merge the two, and they share one policy.">
            <Button onclick={() => (merging = true)}>Merge…</Button>
          </Row>
        {/if}
        {#if open < total || unhooked < hookStates.length}
          <Row
            title="Put everything back"
            text="Every client reaches its servers directly again, and its hooks are taken out."
          >
            <Button onclick={() => (job = { verb: "Restore", selection: {} })}>Restore all…</Button>
          </Row>
        {/if}
        <Row title="Out of reach" text="Connectors that run in a vendor's cloud do not pass through Toolbooth." />
      </div>
    </div>
  {/snippet}
</Loaded>

{#if job}<Rewrite {job} onclose={() => (job = undefined)} />{/if}
{#if merging}<Merge servers={servers.map(({ name }) => name)} onclose={() => (merging = false)} />{/if}

<style>
  .sheets {
    gap: 14px;
  }

  .folder {
    min-height: 0;
    padding-block: 4px;
  }
</style>
