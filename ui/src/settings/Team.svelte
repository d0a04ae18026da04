<!-- The team that this machine is in, or the way into one. -->
<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Team } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { toast } from "../components/toast.svelte";
  import { go } from "../frame/route.svelte";
  import { date, moment } from "../text/format";
  import JoinTeam from "./JoinTeam.svelte";
  import Row from "./Row.svelte";
  import TeamPassword from "./TeamPassword.svelte";

  const team = new Live(["status"], () => call("team.get", {}));
  let open = $state<"join" | "password" | "leave">();
  const [syncing, leaving] = [new Action(), new Action()];
  const close = () => (open = undefined);

  function summary({ baseline }: Team) {
    if (!baseline) return undefined;
    const state = baseline.observing ? "only observe, and stop no call" : "hold on top of your own";
    return `Its rules ${state}. Serial ${baseline.serial}${baseline.expires ? `, expires ${date(baseline.expires)}` : ""}.`;
  }

  async function sync() {
    const report = ({ baseline }: Team) => toast.show({ text: `Serial ${baseline?.serial} is the latest.` });
    await call("team.sync", {}).then(report, toast.fail);
  }

  async function leave() {
    if (await leaving.run(() => call("team.leave", {}))) close();
  }
</script>

<div class="sheet">
  {#if team.value}
    {const { baseline, source, synced, problems, redis, managed_by } = $derived(team.value)}
    <Row title={baseline ? `In the team ${baseline.name}` : "In a team"} text={summary(team.value)}>
      {#if baseline}<Button onclick={() => go({ screen: "protections" })}>See its rules</Button>{/if}
    </Row>
    <Row
      title="Source"
      text={synced ? `${source} · Last synced: ${moment(synced)}` : source}
      failure={problems.join(" ")}
    >
      <Button busy={syncing.busy} onclick={() => syncing.run(sync)}>Sync now</Button>
    </Row>
    {#if redis}
      {const counted = $derived([`Counted at ${redis.address}`, ...redis.usage].join(". "))}
      <Row title="Shared limits" text="{counted}. {redis.notice ?? ''}" failure={redis.problem ?? ""}>
        <Button onclick={() => (open = "password")}>{redis.has_password ? "Change" : "Give a"} password…</Button>
      </Row>
    {/if}
    {#if managed_by}
      <Row title="Set by your administrator" text="Only they can change the team, in {managed_by}." />
    {:else}
      <Row title="Leave the team" text="Its rules and limits then no longer hold on this machine.">
        <Button onclick={() => (open = "leave")}>Leave…</Button>
      </Row>
    {/if}
  {:else}
    <Row title="Join a team" text="Follow rules and limits that your team publishes." failure={team.failure?.message}>
      <Button disabled={team.value === undefined} onclick={() => (open = "join")}>Join…</Button>
    </Row>
  {/if}
</div>

{#if open === "join"}
  <JoinTeam onclose={close} />
{:else if open === "password"}
  <TeamPassword onclose={close} />
{:else if open === "leave"}
  <Dialog
    title="Leave the team?"
    text="Only your own rules will hold. The password for its shared limits is deleted."
    failure={leaving.failure}
    onclose={close}
  >
    {#snippet action()}<Button kind="danger" busy={leaving.busy} onclick={leave}>Leave</Button>{/snippet}
  </Dialog>
{/if}
