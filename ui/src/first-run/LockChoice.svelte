<script lang="ts">
  import Checkbox from "../components/Checkbox.svelte";

  let { locked = $bindable() }: { locked: boolean } = $props();
</script>

<div>
  <Checkbox label="Turn the lock on" bind:checked={locked} />
  <p class="faint small">
    Without it, an agent with a shell can answer its own questions. With it, a command that loosens anything waits for
    you to confirm it here.
  </p>
</div>

<style>
  p {
    padding-left: 21px;
  }
</style>
