<!-- Shows a live value, or that it is loading or has failed. -->
<script lang="ts" generics="T">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Snippet } from "svelte";
  import type { Live } from "../api/live.svelte";
  import Button from "./Button.svelte";
  import Empty from "./Empty.svelte";
  import Loading from "./Loading.svelte";

  let { live, what, children }: { live: Live<T>; what: string; children: Snippet<[T]> } = $props();
</script>

{#if live.failure}
  <Empty icon={TriangleAlert} title="Could not load {what}" text={live.failure.message}>
    <Button onclick={live.reload}>Try again</Button>
  </Empty>
{:else if live.value === undefined}
  <Loading />
{:else}
  {@render children(live.value)}
{/if}
