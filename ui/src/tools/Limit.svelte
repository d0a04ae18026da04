<!-- A limit's number, its window, and how much of it is spent. -->
<script lang="ts">
  import { Meter } from "bits-ui";
  import { call, Failure } from "../api/shell";
  import Message from "../components/Message.svelte";
  import Select from "../components/Select.svelte";
  import { Typed } from "../components/typed.svelte";
  import { period } from "../text/format";

  const WINDOWS = [1, 60, 600, 3600, 86400];

  type Props = {
    max: number;
    seconds: number;
    spent: number;
    /** Whom it counts for, and what follows it. */
    terms: string;
    onchange: (max: number, seconds: number) => Promise<boolean>;
  };

  let { max, seconds, spent, terms, onchange }: Props = $props();
  let mistake = $state<string>();

  const typed = new Typed(() => String(max));
  const windows = $derived([...new Set([...WINDOWS, seconds])].sort((a, b) => a - b));
  const used = $derived(`${spent.toLocaleString()} of ${max.toLocaleString()} used`);

  function save(window: number) {
    mistake = undefined;
    return typed.save(async (text) => {
      const number = await call("policies.read_count", { text }).catch(Failure.from);
      if (number instanceof Failure) mistake = number.message;
      return typeof number === "number" && onchange(number, window);
    });
  }
</script>

<input
  class="figures"
  aria-label="Most calls"
  inputmode="numeric"
  style:width="calc({Math.min(Math.max(typed.text.length, 3), 12)}ch + 22px)"
  bind:value={typed.text}
  oninput={() => (mistake = undefined)}
  onchange={() => save(seconds)}
  onblur={typed.leave}
/>
<span class="faint">{max === 1 ? "call" : "calls"} per</span>
<Select
  label="Window"
  value={String(seconds)}
  options={windows.map((window) => ({ value: String(window), label: period(window) }))}
  onchange={(window) => save(Number(window))}
/>
<span class="faint"><Message text={terms} /></span>
{#if !mistake}
  <Meter.Root value={Math.min(spent, max)} {max} aria-label="Spent by the busiest client" aria-valuetext={used}>
    {#snippet child({ props })}
      <div {...props} class="meter" data-tone={spent >= max ? "deny" : "limit"}>
        <div style:width="{Math.min(spent / max, 1) * 100}%"></div>
      </div>
    {/snippet}
  </Meter.Root>
  <span class="faint figures">{used}</span>
{:else}
  <span class="mistake" role="alert">{mistake} The limit is still {max}.</span>
{/if}

<style>
  input {
    padding: 0 8px;
    text-align: center;
  }

  .meter {
    flex: 0 1 120px;
    height: 6px;
    margin-left: 8px;
    overflow: hidden;
    border-radius: 3px;
    background: var(--selected);
  }

  .meter div {
    height: 100%;
    border-radius: 3px;
    background: var(--tone);
    transition: width 0.25s;
  }

  .mistake {
    color: var(--deny);
  }
</style>
