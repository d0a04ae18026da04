<!-- What in the definitions looks like an attack, or would make one easy. -->
<script lang="ts">
  import Route from "@lucide/svelte/icons/route";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { FlowNote, ServerRecord } from "../api/generated";
  import Badge from "../components/Badge.svelte";
  import Text from "../components/Text.svelte";
  import { go } from "../frame/route.svelte";
  import { clientName } from "../text/format";
  import Section from "./Section.svelte";

  const TONES = { Low: "hide", Medium: "ask", High: "deny", Critical: "deny" } as const;

  let { record }: { record: ServerRecord } = $props();
</script>

{#snippet flow(title: string, note: FlowNote)}
  <li>
    <span><Badge tone="ask" icon={Route} label="Flow" /></span>
    <div>
      <strong><Text text={title} /></strong>
      <p><Text text={note.message} /></p>
    </div>
  </li>
{/snippet}

<Section title="Findings">
  {#if record.findings.length || record.flow || record.client_flows.length}
    <ul>
      {#each record.findings as { tool, severity, message, quote }, index (index)}
        <li>
          <span><Badge tone={TONES[severity]} icon={TriangleAlert} label={severity} /></span>
          <div>
            {#if record.tools.some(({ name }) => name === tool)}
              <button class="link" onclick={() => go({ screen: "server", server: record.server, tool })}>
                <code><Text text={tool} /></code>
              </button>
            {:else}
              <strong>Instructions to the model</strong>
            {/if}
            <p><Text text={message} /></p>
            {#if quote}<blockquote class="code wrap"><Text text={quote} lines /></blockquote>{/if}
          </div>
        </li>
      {/each}
      {#if record.flow}{@render flow("Among this server's tools", record.flow)}{/if}
      {#each record.client_flows as { client, note } (client)}
        {@render flow(`Among the servers of ${clientName(client)}`, note)}
      {/each}
    </ul>
  {:else}
    <p class="faint">
      None: no known phrase of injection, hidden character or imitated name is in its definitions or instructions.
    </p>
  {/if}
</Section>

<style>
  li {
    display: grid;
    grid-template-columns: 92px 1fr;
    padding: 10px 0;
    border-top: 1px solid var(--line);
    overflow-wrap: anywhere;
  }

  code {
    font-weight: 700;
  }

  blockquote {
    margin-top: 6px;
    padding-left: 10px;
    border-left: 2px solid var(--line-strong);
    color: var(--ink-soft);
  }
</style>
