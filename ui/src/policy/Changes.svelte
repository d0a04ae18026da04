<!-- The difference between two revisions. Without `from`, what `to` changed. -->
<script lang="ts">
  import { call, Failure } from "../api/shell";
  import Diff from "../components/Diff.svelte";
  import Loading from "../components/Loading.svelte";
  import Notice from "../components/Notice.svelte";

  let { policy, from, to }: { policy: string; from?: number; to?: number } = $props();
  const diff = $derived(call("policies.diff", { policy, from, to }));
</script>

<div>
  {#await diff}
    <Loading />
  {:then { text }}
    {#if text}<Diff {text} label="Changed lines" />{:else}<p class="faint">Their text is the same.</p>{/if}
  {:catch thrown}
    <Notice text={Failure.from(thrown).message} />
  {/await}
</div>

<style>
  div {
    display: flex;
    flex-direction: column;
    min-height: 80px;
    max-height: min(420px, 100vh - 270px);
    margin-top: 12px;
  }
</style>
