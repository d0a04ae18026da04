<script lang="ts">
  import Play from "@lucide/svelte/icons/play";
  import { Action } from "../api/action.svelte";
  import { startDemo } from "../api/shell";
  import Button from "../components/Button.svelte";
  import { toast } from "../components/toast.svelte";

  const starting = new Action();
</script>

<Button icon={Play} busy={starting.busy} onclick={() => starting.run(() => startDemo().catch(toast.fail))}>
  Try the demo
</Button>
