<!-- The clients' hooks, by themselves. -->
<script lang="ts">
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Loaded from "../components/Loaded.svelte";
  import HookSheet from "./HookSheet.svelte";

  const hooks = new Live(["clients"], () => call("clients.hooks", {}));
</script>

<svelte:window onfocus={hooks.reload} />

<Loaded live={hooks} what="the hooks">
  {#snippet children(list)}
    <div class="sheets"><HookSheet {list} /></div>
  {/snippet}
</Loaded>
