<!-- What is checked for every server: the hazards, and the user's own rules. -->
<script lang="ts">
  import Lock from "@lucide/svelte/icons/lock";
  import Plus from "@lucide/svelte/icons/plus";
  import Trash from "@lucide/svelte/icons/trash-2";
  import type { Edit, HazardAction, HazardSetting, RuleEntry } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Header from "../components/Header.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Message from "../components/Message.svelte";
  import Notice from "../components/Notice.svelte";
  import { reachable } from "../components/scrolling";
  import { toast } from "../components/toast.svelte";
  import { changesOf } from "../policy/changes.svelte";
  import { LISTS } from "../rules/lists";
  import { count } from "../text/format";
  import Control from "../tools/Control.svelte";
  import Problems from "../tools/Problems.svelte";
  import { ACTIONS } from "./actions";
  import NewRule from "./NewRule.svelte";
  import TeamRules from "./TeamRules.svelte";
  import TryLine from "./TryLine.svelte";

  const BY_TEAM: Partial<Record<HazardAction, string>> = { ask: "asks each time", deny: "denies it" };

  const protections = new Live(["servers", "approvals"], () => call("protections.get", {}));
  let adding = $state(false);

  async function change(edit: Edit, done: string) {
    const policy = protections.value?.policy ?? "";
    await changesOf(policy).make(done, () => call("policies.edit", { policy, edits: [edit], convert: false }));
    protections.reload();
  }

  function set({ name, title, team }: HazardSetting, action: HazardAction) {
    const fate =
      team && action !== "deny"
        ? `saved, but your team still ${BY_TEAM[team]}`
        : `such a call now ${ACTIONS[action].fate}`;
    change({ kind: "hazard", hazard: name, action }, `${title}: ${fate}.`).catch(toast.fail);
  }

  function remove({ list, index, key, words }: RuleEntry) {
    change({ kind: "remove_entry", tool: null, place: { list, index, key } }, `Removed: “${words}”.`).catch(toast.fail);
  }
</script>

<Header title="Protections" subtitle="Checked for every server, whatever its tools are allowed." />
<Loaded live={protections} what="the protections">
  {#snippet children({ hazards, rules, problems, policy_path, observing, team })}
    <div class="page" {@attach reachable}>
      {#if problems.length}<Problems path={policy_path} {problems} />{/if}
      {#if observing}<Notice
          tone="ask"
          title="The policy for all servers only observes"
          text="Its rules stop no call."
        />{/if}
      {#if team?.baseline}<TeamRules baseline={team.baseline} />{/if}
      <section aria-labelledby="hazards">
        <h2 id="hazards">Hazards</h2>
        {#each hazards as hazard (hazard.name)}
          <div class="line" role="group" aria-label={hazard.title}>
            <div class="words">
              <strong>{hazard.title}</strong>
              <p class="faint small wrap">
                Such as <code>{hazard.example}</code>
                {#each hazard.exceptions as text (text)}<Message text=" · {text}" />{/each}
              </p>
            </div>
            {#if hazard.team}
              <Badge icon={Lock} tone={ACTIONS[hazard.team].tone} label="Your team {BY_TEAM[hazard.team]}" />
            {/if}
            {#if hazard.recent}<span class="faint small figures">{count(hazard.recent, "call")} in 7 days</span>{/if}
            <Control
              label="What happens for {hazard.title.toLowerCase()}"
              kinds={["off", "log", "ask", "deny"] as const}
              looks={ACTIONS}
              value={hazard.action}
              onchoose={(action) => set(hazard, action)}
            />
          </div>
        {/each}
      </section>
      <section aria-labelledby="rules">
        <div class="heading">
          <h2 id="rules">Your rules for all servers</h2>
          <Button icon={Plus} onclick={() => (adding = true)}>Add a rule</Button>
        </div>
        {#each rules as rule (`${rule.list} ${rule.index}`)}
          {const look = $derived(LISTS[rule.list])}
          <div class="line" data-tone={look.tone}>
            <look.icon size={14} color="var(--tone)" />
            <p class="words wrap"><Message text={rule.words} /></p>
            <Button kind="quiet" icon={Trash} label="Delete this rule" onclick={() => remove(rule)} />
          </div>
        {:else}
          <p class="faint">None yet. A rule can keep every agent out of a folder, off a site, or from a command.</p>
        {/each}
      </section>
      <section aria-labelledby="try">
        <h2 id="try">Try a shell line</h2>
        <TryLine settings={JSON.stringify([hazards.map(({ action }) => action), rules, team?.baseline])} />
      </section>
    </div>
  {/snippet}
</Loaded>

{#if adding}<NewRule onsave={(edit) => change(edit, "The rule is in force.")} onclose={() => (adding = false)} />{/if}

<style>
  .page {
    display: grid;
    flex: 1;
    align-content: start;
    gap: 22px;
    min-height: 0;
    padding: 4px var(--gutter) 64px;
    overflow-y: auto;
  }

  h2 {
    margin-bottom: 6px;
  }

  .line {
    display: flex;
    align-items: center;
    gap: 12px;
    padding: 7px 0;
    border-top: 1px solid var(--line);
  }

  .words {
    flex: 1;
  }

  .heading {
    display: flex;
    align-items: baseline;
    justify-content: space-between;
    margin-bottom: 6px;
  }
</style>
