<!-- Are each client's built-in tools checked? -->
<script lang="ts">
  import Clock from "@lucide/svelte/icons/clock";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import type { ClientHooks, HookList, HookState } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import type { Icon, Tone } from "../components/tones";
  import Row from "../settings/Row.svelte";
  import Monogram from "./Monogram.svelte";
  import Rewrite, { type Job } from "./Rewrite.svelte";

  const BADGES: Record<HookState, { label: string; tone?: Tone; icon?: Icon }> = {
    active: { label: "Active", tone: "allow", icon: ShieldCheck },
    waiting_for_trust: { label: "Waiting for your trust", tone: "ask", icon: Clock },
    switched_off: { label: "Switched off", tone: "deny", icon: ShieldOff },
    not_installed: { label: "Not installed", tone: "deny", icon: ShieldOff },
    not_available: { label: "Not available" },
  };

  let { list }: { list: HookList } = $props();
  let job = $state.raw<Job>();
  const missing = $derived(list.hooks.filter(({ state }) => state === "not_installed").length);

  function badge({ state, projects }: ClientHooks) {
    const label = `Switched off by ${projects.length === 1 ? "a project" : `${projects.length} projects`}`;
    return projects.length ? { ...BADGES[state], label } : BADGES[state];
  }

  const start = (verb: Job["verb"], client?: string) => (job = { verb, selection: { only: "hooks", client } });
</script>

<section class="sheet" aria-label="Hooks">
  <Row
    title="Hooks for built-in tools"
    text="With its hooks, a client has Toolbooth check its own shell, file and web tools before they run."
  >
    {#if list.offer}
      <Button kind="quiet" onclick={() => call("clients.decline_hooks", {}).catch(toast.fail)}>No thanks</Button>
    {/if}
    {#if missing > 1}<Button icon={ShieldCheck} onclick={() => start("Protect")}>Install all</Button>{/if}
  </Row>
  {#each list.hooks as hooks, index (index)}
    {const { client, client_name, path, state, detail, projects, gaps } = $derived(hooks)}
    <div class="sheet-row client">
      <Monogram name={client_name} />
      <div class="spacer">
        <p class="one-line">
          <strong><Text text={client_name} /></strong>
          {#if path}<span class="code faint" title={path}><Text text={link.shorten(path)} /></span>{/if}
        </p>
        {#if projects.length}
          <p class="small wrap">In <Text text={projects.map((folder) => link.shorten(folder)).join(", ")} />.</p>
        {/if}
        {#if detail}<p class="small wrap"><Message text={detail} /></p>{/if}
        {#if gaps && state !== "not_installed"}<p class="faint small wrap"><Message text={gaps} /></p>{/if}
      </div>
      <Badge {...badge(hooks)} />
      <div class="action">
        {#if state === "not_installed"}
          <Button label="Install the hooks of {client_name}" onclick={() => start("Protect", client)}>Install</Button>
        {:else if state !== "not_available"}
          <Button kind="quiet" label="Remove the hooks of {client_name}" onclick={() => start("Restore", client)}>
            Remove
          </Button>
        {/if}
      </div>
    </div>
  {:else}
    <p class="sheet-row faint">No client with hooks was found. Start yours once, and it shows here.</p>
  {/each}
</section>

{#if job}<Rewrite {job} onclose={() => (job = undefined)} />{/if}

<style>
  .client {
    padding-block: 8px;
  }

  .code {
    margin-left: 6px;
  }

  .action {
    display: grid;
    flex: none;
    width: 74px;
  }
</style>
