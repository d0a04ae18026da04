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
  import Row from "./Row.svelte";

  const LOOKS = {
    ok: { label: "Fine", icon: Check, tone: "allow" },
    skipped: { label: "Skipped", icon: Minus, tone: "hide" },
    fault: { label: "Fault", icon: TriangleAlert, tone: "deny" },
  } as const;

  const checking = new Action();
  let checks = $state.raw<Result[]>([]);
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
  {#each checks as check, index (index)}
    <div class="sheet-row check small">
      <span><Badge {...LOOKS[check.result]} /></span>
      <span class="wrap"><Text text="{check.part} {check.name ?? ''}" /></span>
      <span class="faint wrap"><Message text={check.message} /></span>
    </div>
  {/each}
</div>

<style>
  .check {
    display: grid;
    grid-template-columns: 76px 24% 1fr;
    min-height: 0;
    padding-block: 6px;
    border-top: 1px solid var(--line);
  }
</style>
