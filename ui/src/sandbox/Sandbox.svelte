<!-- What a server can reach: the switch, its folders and hosts, and what was blocked. -->
<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Info from "@lucide/svelte/icons/info";
  import { Action } from "../api/action.svelte";
  import type { Permission } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Notice from "../components/Notice.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import Toggle from "../components/Toggle.svelte";
  import Section from "../record/Section.svelte";
  import Confirm from "../servers/Confirm.svelte";
  import { date, when } from "../text/format";
  import { isPath } from "./kinds";
  import Permissions from "./Permissions.svelte";
  import Propose from "./Propose.svelte";

  /** The gateway is not told when a process ends whose client has not reached it. */
  const LOOK_AGAIN_MS = 3000;

  let { server }: { server: string } = $props();
  const live = new Live(["servers", "clients"], () => call("sandbox.get", { server }));
  let dialog = $state<"on" | "off">();
  let allowing = $state<string>();
  const restarting = new Action();
  const onclose = () => (dialog = undefined);

  $effect(() => {
    if (!live.value?.needs_restart) return;
    const timer = setInterval(live.reload, LOOK_AGAIN_MS);
    return () => clearInterval(timer);
  });

  async function change(add: Permission[], remove: string[] = []) {
    await call("sandbox.change", { server, add, remove });
  }

  async function allow(value: string) {
    allowing = value;
    await change([{ kind: "host", value }]).catch(toast.fail);
    allowing = undefined;
  }

  async function restart() {
    const { needs_restart, gaps } = await call("sandbox.restart", { server });
    toast.show({ text: (needs_restart && gaps.at(-1)) || `${server} starts again with its client's next request.` });
  }
</script>

<Loaded {live} what="the sandbox">
  {#snippet children(sandbox)}
    {const on = $derived(sandbox.state !== "off")}
    <div class="sheets">
      <div class="sheet">
        <div class="sheet-row">
          <div class="spacer">
            <strong>Confine this server</strong>
            <p class="faint" role="status">{sandbox.summary}</p>
          </div>
          {#if on || !sandbox.obstacle}
            <Toggle label="Confine this server" {on} onchange={(next) => (dialog = next ? "on" : "off")} />
          {/if}
        </div>
      </div>

      {#if sandbox.obstacle}
        <Notice tone={on ? "deny" : "hide"} icon={Info} title="It cannot be confined here" text={sandbox.obstacle} />
      {:else if !on}
        <p class="faint about">
          A policy judges a server's calls. A sandbox limits the program itself: it sees only the folders that you give
          it, reaches only the hosts that you name, and cannot get at Docker, Toolbooth or the usual places of your
          keys. Turn it on to see what Toolbooth proposes.
        </p>
      {/if}

      {#if sandbox.gaps.length}
        <Notice tone="ask" title="Not in force everywhere" text={sandbox.gaps.join("\n")}>
          {#snippet action()}
            {#if sandbox.needs_restart}
              <Button busy={restarting.busy} onclick={() => restarting.run(() => restart().catch(toast.fail))}>
                Restart server
              </Button>
            {/if}
          {/snippet}
        </Notice>
      {/if}

      {#if sandbox.warning}<Notice tone="ask" text={sandbox.warning} />{/if}
      {#if sandbox.kept}<Notice tone="hide" icon={Info} text={sandbox.kept} />{/if}

      {#if sandbox.blocked.length}
        <Section title="Blocked lately" text="It tried to reach these. Allow only a host that you know it needs.">
          <div class="sheet">
            {#each sandbox.blocked as { host, time } (host)}
              <div class="sheet-row" role="group" aria-label="Blocked: {host}">
                <span class="blocked"><Ban size={15} /></span>
                <code class="spacer wrap"><Text text={host} /></code>
                <span class="faint small" title={date(time)}>{when(time)}</span>
                <Button busy={allowing === host} onclick={() => allow(host)}>Allow</Button>
              </div>
            {/each}
          </div>
        </Section>
      {/if}

      {#if sandbox.fault?.includes("\n")}
        <Section title="Its last lines">
          <pre class="well wrap"><Text text={sandbox.fault.slice(sandbox.fault.indexOf("\n") + 1)} lines /></pre>
        </Section>
      {/if}

      {#if on && !sandbox.obstacle}
        <Permissions
          title="Folders"
          text="Your other files do not exist for it. A new folder starts as read only."
          kind="read"
          noun="folder"
          example="Such as ~/notes"
          list={sandbox.permissions.filter(isPath)}
          missing={sandbox.missing}
          {change}
        />
        {#if sandbox.withheld.length}
          <Section title="Hidden in those folders" text="These hold keys. Add one above if the server must have it.">
            <ul class="faint">
              {#each sandbox.withheld as path, index (index)}
                <li class="code wrap"><Text text={link.shorten(path)} /></li>
              {/each}
            </ul>
          </Section>
        {/if}
        <Permissions
          title="Hosts"
          text="Without a port, a host is open for the web. A * alone stands for any public host."
          kind="host"
          noun="host"
          example="Such as api.example.com, *.example.com or localhost:5432"
          list={sandbox.permissions.filter(({ kind }) => kind === "host")}
          {change}
        />
        <Permissions
          title="Variables"
          text="It gets those that were set for it, and these from its client."
          kind="variable"
          noun="variable"
          example="Such as AWS_PROFILE"
          list={sandbox.permissions.filter(({ kind }) => kind === "variable")}
          {change}
        />
        <Section title="So that it can run" text="It has a private home, and reads the system's programs and its own.">
          <ul class="faint">
            {#each sandbox.runtime as path (path)}<li class="code wrap"><Text text={link.shorten(path)} /></li>{/each}
          </ul>
        </Section>
      {/if}
    </div>
  {/snippet}
</Loaded>

{#if dialog === "on"}
  <Propose {server} {onclose} />
{:else if dialog === "off"}
  <Confirm
    title="Take {server} out of its sandbox?"
    text="From its next start it runs with all your rights. Its list of folders and hosts is forgotten, and the caches in its private home are deleted."
    verb="Take it out"
    work={async () => void (await call("sandbox.remove", { server }))}
    {onclose}
  />
{/if}

<style>
  .sheets {
    padding-top: 18px;
  }

  .about {
    max-width: 68ch;
  }

  .blocked {
    display: flex;
    color: var(--deny);
  }

  pre {
    padding: 10px 14px;
  }
</style>
