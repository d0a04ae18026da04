<!-- How many tools have each control, at a glance. -->
<script lang="ts">
  import type { Tool } from "../api/generated";
  import { CONTROLS } from "../components/tones";

  const WORDS = { allow: "allowed", limit: "limited", ask: "ask", deny: "denied", hide: "hidden" };

  let { tools }: { tools: Tool[] } = $props();
</script>

<ul class="small faint figures">
  {#each Object.values(CONTROLS) as { tone, icon: Glyph } (tone)}
    {const number = $derived(tools.filter((tool) => (tool.by_team ?? tool.control).kind === tone).length)}
    {#if number}
      <li data-tone={tone} title="{number} {WORDS[tone]}">
        <Glyph size={12} strokeWidth={2.4} color="var(--tone)" />{number}<span>{WORDS[tone]}</span>
      </li>
    {/if}
  {/each}
</ul>

<style>
  ul {
    display: flex;
    flex: 1 0 auto;
    gap: 12px;
    padding: 0 6px;
  }

  li {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
  }

  @media (max-width: 1299px) {
    span {
      position: absolute;
      clip-path: inset(50%);
    }
  }
</style>
