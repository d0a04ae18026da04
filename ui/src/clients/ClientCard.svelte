<!-- One settings file of one client, with its entries. -->
<script lang="ts">
  import KeyRound from "@lucide/svelte/icons/key-round";
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import Unplug from "@lucide/svelte/icons/unplug";
  import { Action } from "../api/action.svelte";
  import type { ClientEntry, ClientFile, LastConnected, Selection } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { date } from "../text/format";
  import { changedEntries, notesOf, restarts, troubled } from "./changes";
  import Monogram from "./Monogram.svelte";
  import type { Job } from "./Rewrite.svelte";

  type Props = { file: ClientFile; connected: LastConnected[]; onjob: (job: Job) => void };

  let { file, connected, onjob }: Props = $props();

  const isRouted = (entry: ClientEntry) => entry.protected || entry.orphaned;

  const moving = new Action();

  /** A file that a copy stands in for is reached by its project, since naming the file would rewrite it. */
  function select(entry?: ClientEntry): Selection {
    const project = (entry ?? (file.shadowed ? file.entries[0] : undefined))?.project ?? undefined;
    const which = { client: file.client, server: entry?.name, project };
    return file.shadowed ? { ...which, only: "servers" } : { ...which, file: file.path };
  }

  function start(verb: Job["verb"], entry?: ClientEntry) {
    onjob({ verb, selection: select(entry), tracked: file.tracked && !file.shadowed });
  }

  async function move(entry: ClientEntry) {
    const changes = await call("clients.move_secrets", { selection: select(entry), dry_run: false });
    const causes = troubled(changes).flatMap(({ problem, left }) => problem ?? left.map(({ reason }) => reason));
    if (!changedEntries(changes)) throw new Error(causes.join(" ") || "There is no secret to move.");
    const done = `Moved the secrets of ${entry.name} out of the file. Restore puts them back.`;
    toast.show({ text: [done, ...notesOf(changes), ...restarts(changes)].join(" ") });
  }
</script>

<section class="sheet" aria-label="{file.client_name}, {link.shorten(file.path)}">
  <div class="sheet-row head">
    <Monogram name={file.client_name} />
    <div class="spacer">
      <h2><Text text={file.client_name} /></h2>
      <p class="code faint one-line" title={file.path}><Text text={link.shorten(file.path)} /></p>
    </div>
    {#if file.tracked}<Badge label="Tracked by git" />{/if}
    {#if file.entries.some(isRouted)}<Button onclick={() => start("Restore")}>Restore</Button>{/if}
    {#if file.entries.some((entry) => !isRouted(entry))}<Button icon={ShieldCheck} onclick={() => start("Protect")}>
        Protect
      </Button>{/if}
  </div>
  {#if file.problem}<div class="sheet-row"><div class="spacer"><Notice text={file.problem} /></div></div>{/if}
  {#each file.entries as entry, index (index)}
    {const last = $derived(connected.find(({ client, server }) => client === file.client && server === entry.server))}
    {const verb = $derived(isRouted(entry) ? "Restore" : "Protect")}
    <div class="sheet-row entry">
      <div class="spacer">
        <p class="one-line">
          <strong class="code"><Text text={entry.name} /></strong>
          {#if entry.server && entry.server !== entry.name}<span class="faint small">
              as <Text text={entry.server} />
            </span>{/if}
          {#if entry.project}<span class="faint small">in <Text text={link.shorten(entry.project)} /></span>{/if}
        </p>
        <p class="code faint one-line" title={entry.target}><Text text={entry.target} /></p>
        {#if entry.secrets.length}
          <p class="secret small">
            <KeyRound size={12} /><span class="wrap">
              Secret in plain text: <Text text={entry.secrets.join(", ")} />
            </span>
            {#if entry.movable}
              {const words = $derived(entry.protected ? "Move to keychain" : "Protect and move to keychain")}
              <Button
                label="{words}: the secrets of {entry.name}"
                busy={moving.busy}
                onclick={() => moving.run(() => move(entry).catch(toast.fail))}
              >
                {words}
              </Button>
            {/if}
          </p>
        {/if}
        {#if entry.reason}<p class="small wrap"><Message text={entry.reason} /></p>{/if}
        {#if entry.note}<p class="faint small wrap"><Message text={entry.note} /></p>{/if}
      </div>
      {#if entry.disabled}<Badge label="Switched off" />{/if}
      {#if entry.orphaned}
        <Badge tone="ask" icon={Unplug} label="Server removed" />
      {:else if !entry.protected}
        <Badge tone="deny" icon={ShieldOff} label="Not protected" />
      {:else if last || entry.disabled}
        <span title={last && `Last connected ${date(last.time)}`}>
          <Badge tone="allow" icon={ShieldCheck} label="Protected" />
        </span>
      {:else}
        <Badge tone="ask" icon={RotateCw} label="Protected after a restart" />
      {/if}
      <Button kind="quiet" label="{verb} {entry.name}" onclick={() => start(verb, entry)}>{verb}</Button>
    </div>
  {:else}
    {#if !file.problem}<p class="sheet-row entry faint">No servers in this file.</p>{/if}
  {/each}
</section>

<style>
  .head {
    gap: 8px;
    border-radius: var(--radius-large) var(--radius-large) 0 0;
    background: var(--sunken);
  }

  .head .spacer {
    margin-left: 4px;
  }

  h2 {
    font-size: var(--text-body);
  }

  .entry {
    gap: 8px;
    padding-block: 8px;
    padding-left: 58px;
  }

  .entry > :global(button) {
    width: 74px;
  }

  .entry > span {
    flex: none;
  }

  .secret {
    --control: 24px;
    display: flex;
    align-items: center;
    gap: 5px;
    color: var(--ask);
  }
</style>
