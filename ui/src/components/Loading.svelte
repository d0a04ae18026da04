<script lang="ts">
  import Spinner from "./Spinner.svelte";

  let { text = "Loading…" }: { text?: string } = $props();
</script>

<p class="faint" role="status"><Spinner />{text}</p>

<style>
  /* Late, so that a quick reply shows no flash. */
  p {
    display: flex;
    align-items: center;
    gap: 8px;
    margin: auto;
    padding: 24px;
    animation: appear 0.15s 0.25s backwards;
  }

  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
