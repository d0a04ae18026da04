<!-- One thing that a call would do, as the gateway read it from the arguments. -->
<script lang="ts">
  import AtSign from "@lucide/svelte/icons/at-sign";
  import Banknote from "@lucide/svelte/icons/banknote";
  import Braces from "@lucide/svelte/icons/braces";
  import Database from "@lucide/svelte/icons/database";
  import File from "@lucide/svelte/icons/file";
  import Globe from "@lucide/svelte/icons/globe";
  import Terminal from "@lucide/svelte/icons/terminal";
  import TextCursorInput from "@lucide/svelte/icons/text-cursor-input";
  import type { Effect, SqlEffect } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Diff from "../components/Diff.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";
  import type { Tone } from "../components/tones";
  import Marked from "./Marked.svelte";

  const ICONS = {
    diff: File,
    command: Terminal,
    input: TextCursorInput,
    code: Braces,
    sql: Database,
    host: Globe,
    amount: Banknote,
    recipients: AtSign,
    paths: File,
  };
  const SQL: Record<SqlEffect, { label: string; tone: Tone }> = {
    read: { label: "Reads", tone: "hide" },
    write: { label: "Writes", tone: "ask" },
    schema: { label: "Changes structure", tone: "ask" },
    unknown: { label: "Effect unknown", tone: "ask" },
    wipe: { label: "Wipes data", tone: "deny" },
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
    {:else if effect.kind === "command"}
      <p class="spacer code wrap"><Marked pieces={effect.line} /></p>
    {:else if effect.kind === "input"}
      <span class="faint fed">Fed to it</span>
      <p class="spacer code wrap"><Text text={effect.text} lines /></p>
    {:else if effect.kind === "code"}
      <strong>Code</strong>
    {:else if effect.kind === "sql"}
      <strong class="spacer">SQL</strong>
      {#each effect.kinds as kind (kind)}<Badge {...SQL[kind]} />{/each}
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
      <div class="people spacer">
        {#each Object.entries({ To: effect.recipients, Cc: effect.cc, Bcc: effect.bcc }) as [label, people] (label)}
          {#if people.length}<span class="faint">{label}</span>{@render list(people)}{/if}
        {/each}
      </div>
    {:else}
      {@render list(effect.paths)}
    {/if}
  </div>
  {#if "note" in effect && effect.note}<p class="note small faint"><Message text={effect.note} /></p>{/if}
  {#if effect.kind === "diff"}
    <div class="below">
      {#if effect.lines.length}<Diff lines={effect.lines} />{:else}<p class="text faint">No line changes</p>{/if}
    </div>
  {:else if effect.kind === "sql"}
    <pre class="below text wrap"><Marked pieces={effect.statement} /></pre>
  {:else if effect.kind === "code"}
    <pre class="below text wrap"><Text text={effect.code} lines /></pre>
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

  .fed {
    flex: none;
  }

  .people {
    display: grid;
    grid-template-columns: auto 1fr;
    column-gap: 8px;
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
</style>
