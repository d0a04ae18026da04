<!-- One thing that a call would do, as the gateway read it from the arguments. -->
<script lang="ts">
  import AtSign from "@lucide/svelte/icons/at-sign";
  import Banknote from "@lucide/svelte/icons/banknote";
  import Braces from "@lucide/svelte/icons/braces";
  import Database from "@lucide/svelte/icons/database";
  import File from "@lucide/svelte/icons/file";
  import Globe from "@lucide/svelte/icons/globe";
  import Terminal from "@lucide/svelte/icons/terminal";
  import type { Effect } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Diff from "../components/Diff.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import type { Tone } from "../components/tones";
  import { count } from "../text/format";

  const ICONS = {
    diff: File,
    commands: Terminal,
    code: Braces,
    sql: Database,
    host: Globe,
    amount: Banknote,
    recipients: AtSign,
    paths: File,
  };
  const SQL: Record<string, { label: string; tone: Tone }> = {
    read: { label: "Reads", tone: "hide" },
    write: { label: "Writes", tone: "ask" },
    schema: { label: "Changes structure", tone: "deny" },
  };

  let { effect }: { effect: Effect } = $props();
  const Glyph = $derived(ICONS[effect.kind]);
</script>

{#snippet list(items: string[])}
  <ul class="spacer code">
    {#each items as item, index (index)}<li class="wrap"><strong><Text text={item} /></strong></li>{/each}
  </ul>
{/snippet}

<div class="effect">
  <div class="top">
    <span class="glyph faint"><Glyph size={14} /></span>
    {#if effect.kind === "diff"}
      {@render list([effect.path])}
      <span class="sum code" data-tone="allow">+{effect.added}</span>
      <span class="sum code" data-tone="deny">−{effect.removed}</span>
    {:else if effect.kind === "commands"}
      <strong>{effect.note ? "Shell line" : count(effect.commands.length, "command")}</strong>
    {:else if effect.kind === "code"}
      <strong>Code</strong>
    {:else if effect.kind === "sql"}
      {#if effect.tables.length}{@render list([effect.tables.join(", ")])}{:else}<strong class="spacer">
          SQL
        </strong>{/if}
      {#each effect.kinds as kind, index (index)}<Badge {...SQL[kind] ?? { label: kind }} />{/each}
    {:else if effect.kind === "host"}
      <div>
        <p class="large wrap"><Text text={effect.host} /></p>
        <p class="code faint wrap"><Text text={effect.url} /></p>
      </div>
    {:else if effect.kind === "amount"}
      <div>
        <p class="large figures wrap"><Text text="{effect.amount} {effect.currency ?? ''}" /></p>
        <p class="small faint">
          <code><Text text={effect.argument} /></code> as it is sent. Many servers count in cents.
        </p>
      </div>
    {:else if effect.kind === "recipients"}
      <span class="faint to">To</span>
      {@render list(effect.recipients)}
    {:else}
      {@render list(effect.paths)}
    {/if}
  </div>
  {#if "note" in effect && effect.note}<p class="note small faint"><Message text={effect.note} /></p>{/if}
  {#if effect.kind === "diff"}
    <div class="below">
      {#if effect.lines.length}<Diff lines={effect.lines} />{:else}<p class="text faint">No line changes</p>{/if}
    </div>
  {:else if effect.kind === "commands"}
    <ul class="below text code">
      {#each effect.commands as command, index (index)}
        <li class="command wrap"><Text text={command} lines /></li>
      {/each}
    </ul>
  {:else if effect.kind === "code" || effect.kind === "sql"}
    <pre class="below text wrap"><Text text={effect.kind === "sql" ? effect.statement : effect.code} lines /></pre>
  {/if}
</div>

<style>
  .effect:not(:first-child),
  .below {
    border-top: 1px solid var(--line);
  }

  .top {
    display: flex;
    align-items: flex-start;
    gap: 8px;
    padding: 7px 12px;
    line-height: 20px;
  }

  .glyph {
    display: flex;
    flex: none;
    padding-top: 3px;
  }

  .sum {
    flex: none;
    color: var(--tone);
    font-weight: 600;
  }

  .to {
    flex: none;
  }

  .large {
    font-size: var(--text-heading);
    font-weight: 600;
  }

  .note {
    margin: -4px 12px 7px 34px;
  }

  .below {
    background: var(--surface);
  }

  .text {
    padding: 7px 12px;
    line-height: 19px;
    tab-size: 4;
  }

  .command {
    position: relative;
    padding-left: 22px;
  }

  .command::before {
    content: "$";
    position: absolute;
    left: 3px;
    color: var(--ink-faint);
  }
</style>
