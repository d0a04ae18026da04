<!-- What `toolbooth doctor` checks. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Minus from "@lucide/svelte/icons/minus";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import { Action } from "../api/action.svelte";
  import type { Check as Result } from "../api/generated";
  import { call } from "../api/shell";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import { go } from "../frame/route.svelte";
  import Row from "./Row.svelte";

  const LOOKS = {
    ok: { label: "Fine", icon: Check, tone: "allow" },
    skipped: { label: "Skipped", icon: Minus, tone: "hide" },
    fault: { label: "Fault", icon: TriangleAlert, tone: "deny" },
  } as const;

  const isFault = ({ result }: Result) => result === "fault";

  const checking = new Action();
  let checks = $state.raw<Result[]>([]);
  const faultsFirst = $derived([...checks.filter(isFault), ...checks.filter((check) => !isFault(check))]);
</script>

<Row
  title="Check-up"
  text="Tries the gateway, its port, the keychain, and each policy and server."
  failure={checking.failure?.message}
>
  <Button busy={checking.busy} onclick={() => checking.run(async () => (checks = await call("doctor", {})))}>
    Run checks
  </Button>
</Row>
<div role="status">
  {#each faultsFirst as check, index (index)}
    <div class="sheet-row check small">
      <span><Badge {...LOOKS[check.result]} /></span>
      <div>
        <strong class="wrap"><Text text="{check.part} {check.name ?? ''}" /></strong>
        <p class="faint wrap"><Message text={check.message} /></p>
      </div>
      {#if check.part === "server" && check.name !== null && check.result !== "ok"}
        <Button label="Open {check.name}" onclick={go.bind(null, { screen: "server", server: check.name })}>
          Open
        </Button>
      {/if}
    </div>
  {/each}
</div>

<style>
  .check {
    display: grid;
    grid-template-columns: 76px 1fr auto;
    align-items: start;
    min-height: 0;
    padding-block: 8px;
    border-top: 1px solid var(--line);
  }

  strong {
    display: block;
    font-weight: 500;
    line-height: 20px;
  }

  strong::first-letter {
    text-transform: uppercase;
  }
</style>
