<!-- What agents may do with their own shell, file and web tools, and the hooks that bring those calls here. -->
<script lang="ts">
  import ShieldCheck from "@lucide/svelte/icons/shield-check";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import { link } from "../api/link.svelte";
  import Hooks from "../clients/Hooks.svelte";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Notice from "../components/Notice.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { route } from "../frame/route.svelte";
  import { drafts } from "../policy/draft.svelte";
  import Policy from "../policy/Policy.svelte";
  import { BUILTIN, count } from "../text/format";
  import Tools from "../tools/Tools.svelte";
  import type { Coverage } from "./coverage";

  /** `covered` is absent until it is known, and in the demo, which has no clients. */
  let { covered }: { covered?: Coverage } = $props();

  const at = route();
  /** Where the route points within the first tab. Coming back to that tab does not point there again. */
  let start = $state.raw(at.screen === "server" ? at : undefined);
  let tab = $state<string>((at.screen === "server" && at.tab) || "tools");
  const tabs = $derived<Record<string, string>>({
    tools: "Tools",
    ...(!link.demo && { hooks: "Hooks" }),
    policy: drafts.get(BUILTIN)?.changed ? "Policy (not saved)" : "Policy",
  });

  function show(next: string) {
    tab = next;
    start = undefined;
  }
</script>

{#snippet toHooks()}<Button onclick={() => show("hooks")}>Show the hooks</Button>{/snippet}

<Header title="Built-in tools" subtitle="What an agent may do by itself, with its own shell, file and web tools.">
  {#if covered?.active.length}
    {const { active } = $derived(covered)}
    <Badge
      tone="allow"
      icon={ShieldCheck}
      label="Checked in {active.length > 2 ? count(active.length, 'client') : active.join(' and ')}"
    />
  {/if}
</Header>

{#if covered && tab !== "hooks"}
  <div class="notices">
    {#each covered.lapsed as { client, client_name, projects, detail } (client)}
      <Notice
        tone="ask"
        icon={ShieldOff}
        title="Not checked in {client_name}{projects.length ? `, in ${count(projects.length, 'project')}` : ''}"
        text={detail ?? "Its hooks do not run, so none of these rules apply."}
        action={toHooks}
      />
    {:else}
      {#if !covered.active.length}
        <Notice
          tone="ask"
          icon={ShieldOff}
          title="No client has the hooks"
          text="Until one has, these rules apply to nothing."
          action={toHooks}
        />
      {/if}
    {/each}
  </div>
{/if}

<Tabs label="About the built-in tools" {tabs} bind:value={() => tab, show} inset>
  {#if tab === "hooks"}
    <div class="fill hooks"><Hooks /></div>
  {:else if tab === "policy"}
    <Policy server={BUILTIN} clients={[]} tool={start?.tool} revision={start?.revision} />
  {:else}
    <Tools server={BUILTIN} tool={start?.tool} from={start?.from} />
  {/if}
</Tabs>

<style>
  .notices:has(:global(*)) {
    display: grid;
    gap: 8px;
    padding: 0 var(--gutter) 10px;
  }

  .hooks {
    padding-top: 10px;
  }
</style>
