<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { startAtLogin, startsAtLogin } from "../api/shell";
  import Toggle from "../components/Toggle.svelte";
  import Row from "./Row.svelte";

  let starts = $state(false);
  const setting = new Action();
  // Not a `Live`, which waits for a gateway.
  const look = async () => (starts = await startsAtLogin());
  void setting.run(look);
</script>

<Row
  title="Start at login"
  text="In the tray, without a window. Your policies apply either way."
  failure={setting.failure?.message}
>
  <Toggle label="Start at login" on={starts} onchange={(on) => setting.run(() => startAtLogin(on).then(look))} />
</Row>
