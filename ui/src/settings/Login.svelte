<script lang="ts">
  import { Action } from "../api/action.svelte";
  import { Live } from "../api/live.svelte";
  import { startAtLogin, startsAtLogin } from "../api/shell";
  import Toggle from "../components/Toggle.svelte";
  import Row from "./Row.svelte";

  const starts = new Live([], startsAtLogin);
  const setting = new Action();
</script>

<Row
  title="Start at login"
  text="In the tray, without a window. Your policies apply either way."
  failure={(setting.failure ?? starts.failure)?.message}
>
  <Toggle
    label="Start at login"
    on={starts.value ?? false}
    onchange={(on) => setting.run(() => startAtLogin(on).then(starts.reload))}
  />
</Row>
