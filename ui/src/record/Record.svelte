<!-- Whether a server can be trusted: its grades, findings, identity and changed tools. -->
<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call, saveText } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Diff from "../components/Diff.svelte";
  import Loaded from "../components/Loaded.svelte";
  import Risk from "../components/Risk.svelte";
  import Text from "../components/Text.svelte";
  import { toast } from "../components/toast.svelte";
  import { date } from "../text/format";
  import { CATEGORIES } from "../tools/groups";
  import Facts from "./Facts.svelte";
  import Findings from "./Findings.svelte";
  import GradeCard from "./GradeCard.svelte";
  import Review from "./Review.svelte";
  import Section from "./Section.svelte";

  let { server }: { server: string } = $props();
  const live = new Live(["servers"], () => call("record.get", { server }));

  async function save() {
    const text = await call("record.text", { server, markdown: true });
    const path = await saveText(`${server.replace(/[^\p{L}\p{N}_-]+/gu, "-")}-record.md`, text);
    if (path) toast.show({ text: `Saved ${link.shorten(path)}.` });
  }
</script>

<Loaded {live} what="the record">
  {#snippet children(record)}
    <div class="scroll">
      <div class="page">
        {#if record.changes.length}<Review
            {server}
            changes={record.changes}
            findings={record.findings}
            ondone={live.reload}
          />{/if}
        <Section title="Grade" text="How much harm its tools could do, judged by their definitions.">
          {#snippet action()}
            <Button icon={Download} onclick={() => save().catch(toast.fail)}>Export as Markdown</Button>
          {/snippet}
          {#if record.grades}
            <div class="pair">
              <GradeCard title="With your policy" grade={record.grades.with_policy} />
              <GradeCard title="Without a policy" grade={record.grades.without_policy} />
            </div>
            <ul class="small figures">
              {#each CATEGORIES as category (category)}
                {const tools = $derived(record.tools.filter((tool) => tool.assessment.category === category))}
                {#if tools.length}<li><Risk {category} />{tools.length}</li>{/if}
              {/each}
            </ul>
          {:else}
            <p>There is no grade until its tools are known. Refresh its tools, or look at its log.</p>
          {/if}
        </Section>
        {#if record.tools.length || record.findings.length}<Findings {record} />{/if}
        <div class="facts"><Facts {record} /></div>
        {#if record.updates.length}
          <Section
            title="Updates"
            text="Changes that came with a new version, raised no finding, touched no rule and were let through."
          >
            {#each record.updates as { tool, version, time, diff }, index (index)}
              <details class="well">
                <summary>
                  <code><Text text={tool} /></code>
                  <span class="faint small">in <Text text={version} />, {date(time)}</span>
                </summary>
                <Diff text={diff} />
              </details>
            {/each}
          </Section>
        {/if}
      </div>
    </div>
  {/snippet}
</Loaded>

<style>
  .scroll {
    overflow-y: scroll;
  }

  .page,
  .facts {
    display: grid;
    gap: 24px;
  }

  .page {
    padding: 18px calc(var(--gutter) - 10px) 28px var(--gutter);
  }

  .pair {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 12px;
  }

  ul,
  li {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px;
  }

  ul {
    column-gap: 16px;
  }

  summary {
    padding: 7px 12px;
    overflow-wrap: anywhere;
  }

  @media (min-width: 1200px) {
    .facts {
      grid-template-columns: 2fr 1fr;
    }
  }
</style>
