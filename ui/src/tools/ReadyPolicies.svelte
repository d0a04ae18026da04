<script lang="ts">
  import { Action } from "../api/action.svelte";
  import type { Tool } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Choices from "../components/Choices.svelte";
  import Code from "../components/Code.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Loaded from "../components/Loaded.svelte";
  import { count } from "../text/format";

  type Props = { tools: Tool[]; onapply: (name: string) => Promise<void>; onclose: () => void };

  let { tools, onapply, onclose }: Props = $props();
  let name = $state<string>();
  const applying = new Action();

  const policies = new Live([], async () => {
    const named = (text: string) => tools.filter(({ name }) => text.includes(JSON.stringify(name))).length;
    const all = (await call("policies.ready", {})).map((policy) => ({ ...policy, fits: named(policy.text) }));
    return all.sort((one, other) => other.fits - one.fits);
  });
  const chosen = $derived(policies.value?.find((policy) => policy.name === name) ?? policies.value?.[0]);

  async function apply() {
    if (chosen) await onapply(chosen.name);
    onclose();
  }
</script>

<Dialog
  title="Ready policies"
  text="The one that you apply replaces this server's policy. You can undo that."
  width={980}
  failure={applying.failure}
  {onclose}
>
  <div class="browser">
    <Loaded live={policies} what="the ready policies">
      {#snippet children(list)}
        {#if chosen}
          <Choices
            label="Ready policy"
            items={list}
            key={(policy) => policy.name}
            {chosen}
            onchoose={(key) => (name = key)}
          >
            {#snippet item(policy)}{policy.name}{/snippet}
            <p>
              {chosen.summary}
              <span class="faint small">
                It names {chosen.fits || "none"} of this server's {count(tools.length, "tool")}.
              </span>
            </p>
            <Code text={chosen.text} label="The policy" tall />
          </Choices>
        {/if}
      {/snippet}
    </Loaded>
  </div>
  {#snippet action()}<Button kind="primary" busy={applying.busy} disabled={!chosen} onclick={() => applying.run(apply)}>
      Apply {chosen?.name}
    </Button>{/snippet}
</Dialog>

<style>
  .browser {
    display: flex;
    height: min(440px, 100vh - 200px);
  }

  p {
    display: grid;
    padding: 6px 0 10px;
  }
</style>
