<script lang="ts">
  import Undo from "@lucide/svelte/icons/rotate-ccw";
  import type { Control as Rule, Tool } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Button from "../components/Button.svelte";
  import Text from "../components/Text.svelte";
  import type { Tone } from "../components/tones";
  import { go } from "../frame/route.svelte";
  import { count } from "../text/format";
  import { visible } from "../text/visible";
  import Control from "./Control.svelte";
  import type { Editor } from "./editor.svelte";
  import Limit from "./Limit.svelte";

  const FIRST: Record<Tone, Rule> = {
    allow: { kind: "allow" },
    limit: { kind: "limit", max: 10, seconds: 60 },
    ask: { kind: "ask" },
    deny: { kind: "deny", reason: null },
    hide: { kind: "hide" },
  };

  let { server, tool, editor }: { server: string; tool: Tool; editor: Editor } = $props();
  let open = $state(false);

  const control = $derived(tool.control);
  const savedReason = $derived(control.kind === "deny" ? (control.reason ?? "") : "");
  let reason = $derived(savedReason);
  const set = (rule: Rule) => editor.setTool(tool.name, rule);
</script>

<div class="tool" role="group" aria-label={visible(tool.name)}>
  <button class="about" aria-expanded={open} onclick={() => (open = !open)}>
    <span class="name">
      <code class={[open ? "wrap" : "one-line", { faint: control.kind === "hide" }]}><Text text={tool.name} /></code>
      {#if tool.custom}<Badge label="Conditions" />{/if}
    </span>
    <span class={["faint small", open ? "wrap" : "one-line"]}>
      <Text
        text={open
          ? tool.description
          : tool.description
              .slice(0, 400)
              .replace(/[ \t\r\n]+/g, " ")
              .trim()}
        lines
      />
      {#if !tool.description}No description{/if}
    </span>
  </button>
  <div class="side">
    {#if tool.recent_calls}
      <button
        class="link faint small figures"
        title="In the last 24 hours"
        onclick={() => go({ screen: "history", filters: { server, tool: tool.name } })}
      >
        {count(tool.recent_calls, "call")}
      </button>
    {/if}
    <Control
      label="What {visible(tool.name)} may do"
      kinds={Object.keys(FIRST) as Tone[]}
      value={control.kind}
      inherited={!tool.listed}
      onchoose={(kind) => set(FIRST[kind])}
    />
  </div>
  {#if tool.listed}
    <span class="reset">
      <Button
        kind="quiet"
        icon={Undo}
        label="Remove the rule, and follow the default"
        onclick={() => editor.unlist(tool.name)}
      />
    </span>
  {/if}
  {#if control.kind === "limit"}
    <div class="detail">
      <Limit
        max={control.max}
        seconds={control.seconds}
        spent={tool.spent ?? 0}
        onchange={(max, seconds) => set({ kind: "limit", max, seconds })}
      />
    </div>
  {:else if control.kind === "deny" && tool.listed}
    <label class="detail">
      <span class="faint">Reason</span>
      <input
        placeholder="Tell the agent why, or what to do instead"
        bind:value={reason}
        onchange={() => set({ kind: "deny", reason: reason.trim() || null })}
      />
    </label>
  {/if}
  <!-- Under Ask it is always said, since the control alone would promise a question for every call. -->
  {#if tool.custom && (open || control.kind === "ask")}
    <div class="detail">
      <p class="faint one-line">
        {control.kind === "ask"
          ? "Conditions in the policy's file may decide a call without asking."
          : "Conditions in the policy's file also apply."}
      </p>
      <Button onclick={() => editor.removeConditions(tool.name, control)}>Remove conditions</Button>
    </div>
  {/if}
</div>

<style>
  .tool {
    --control: 26px;
    position: relative;
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: start;
    gap: 7px 16px;
    padding: 10px 27px 10px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .about {
    display: grid;
    gap: 1px;
    border-radius: 2px;
    outline-offset: 3px;
  }

  .name {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 20px;
  }

  code {
    font-size: var(--text-body);
    font-weight: 700;
  }

  .side {
    display: flex;
    align-items: center;
    gap: 14px;
    padding-top: 4px;
    white-space: nowrap;
  }

  .reset {
    position: absolute;
    top: 16px;
    right: 0;
    opacity: 0;
  }

  .tool:is(:hover, :focus-within) .reset {
    opacity: 1;
  }

  .detail {
    display: flex;
    grid-column: 1 / -1;
    align-items: center;
    gap: 8px;
    padding-bottom: 2px;
    font-size: var(--text-small);
    white-space: nowrap;
  }

  .detail span {
    flex: none;
  }

  input {
    max-width: 380px;
    padding-block: 0;
  }
</style>
