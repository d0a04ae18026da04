<!-- A list of calls, and beside it the one that is chosen. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { Server } from "../api/generated";
  import type { Filters } from "../frame/route.svelte";
  import CallDetail from "./CallDetail.svelte";
  import CallList from "./CallList.svelte";

  type Props = {
    filters: Filters;
    servers: Server[];
    timeline?: boolean;
    /** The calls that are known to have changed files. */
    changers?: Set<number>;
    selected?: number;
    empty: Snippet;
    onconnection: (id: string) => void;
  };

  let { filters, servers, timeline = false, changers, selected = $bindable(), empty, onconnection }: Props = $props();
  let list = $state<CallList>();
</script>

<!-- svelte-ignore a11y_no_static_element_interactions (it takes the keys of the controls inside it) -->
<div class="panes" onkeydown={({ key }) => key === "Escape" && (selected = undefined)}>
  {#key filters}<CallList bind:this={list} {filters} {timeline} {changers} {empty} bind:selected />{/key}
  {#if selected !== undefined}
    <section aria-label="The chosen call">
      {#key selected}
        <CallDetail
          id={selected}
          {servers}
          inSession={timeline}
          {onconnection}
          onforgotten={(call) => list?.replace(call)}
          onclose={() => (selected = undefined)}
        />
      {/key}
    </section>
  {/if}
</div>

<style>
  .panes {
    display: flex;
    flex: 1;
    min-height: 0;
    border-top: 1px solid var(--line);
  }

  section {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(330px, 38%, 460px);
    border-left: 1px solid var(--line);
  }
</style>
