<!-- For which calls an answer holds, and for how long. -->
<script lang="ts">
  import type { Approval, Lasts } from "../api/generated";
  import Select from "../components/Select.svelte";
  import Text from "../components/Text.svelte";
  import { BUILTIN } from "../text/format";

  const DURATIONS: Record<Lasts, string> = {
    quarter_hour: "for 15 minutes",
    connection: "for this connection",
    today: "today",
    month: "for 30 days",
    always: "always",
  };

  type Props = { approval: Approval; scope: string; lasts: Lasts | "once" };

  let { approval, scope = $bindable(), lasts = $bindable() }: Props = $props();

  const covers = $derived(approval.scopes.find(({ id }) => id === scope)?.covers ?? "");
  const durations = $derived(
    (Object.keys(DURATIONS) as Lasts[]).flatMap((value) => {
      const [yes, no] = [approval.allow_lasts.includes(value), approval.deny_lasts.includes(value)];
      const only = yes && no ? "" : yes ? " (Allow only)" : " (Deny only)";
      const label = value === "connection" && approval.server === BUILTIN ? "for this session" : DURATIONS[value];
      return yes || no ? [{ value, label: label + only }] : [];
    }),
  );
</script>

<div>
  <Select
    label="Remember for"
    value={scope}
    options={approval.scopes.map(({ id, label }) => ({ value: id, label }))}
    onchange={(id) => (scope = id)}
  />
  <Select
    label="How long"
    value={lasts}
    options={[{ value: "once" as const, label: "just once" }, ...durations]}
    onchange={(value) => (lasts = value)}
  />
</div>
<p class="faint" role="status">
  {#if lasts === "always" && !approval.hazards.length}
    It becomes a rule in the server's policy: for this tool, in every project and client that uses that policy.
  {:else if lasts !== "once"}
    It covers <Text text={covers} />. You can revoke it under Approvals.
  {:else if scope !== approval.scopes[0]?.id}
    Choose how long, or nothing is remembered.
  {/if}
</p>

<style>
  div {
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: start;
    gap: 6px;
  }

  /* A scope is never cut short: its end may be what makes it wide. */
  div > :global(button) {
    justify-content: space-between;
    max-width: none;
    height: auto;
    min-height: var(--control);
    max-height: 72px;
    overflow-y: auto;
  }

  div :global(.one-line) {
    padding: 3px 0;
    overflow-wrap: anywhere;
    white-space: normal;
  }

  p:not(:empty) {
    margin-top: 3px;
  }
</style>
