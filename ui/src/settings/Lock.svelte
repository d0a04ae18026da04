<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { call } from "../api/shell";
  import Toggle from "../components/Toggle.svelte";
  import Row from "./Row.svelte";

  let { locked }: { locked: boolean } = $props();
  const setting = new Action();
</script>

<Row
  title="Lock"
  text="An agent with a shell can run `toolbooth` too. With the lock on, a command that allows a call or loosens anything waits for you to confirm it here."
  failure={setting.failure?.message}
>
  <Toggle label="Lock" on={locked} onchange={(locked) => setting.run(() => call("lock.set", { locked }))} />
</Row>
