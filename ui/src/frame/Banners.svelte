<!-- What holds for every screen: the demo, pauses, being away, and the gateway's warnings. -->
<script lang="ts">
  import Lock from "@lucide/svelte/icons/lock";
  import Moon from "@lucide/svelte/icons/moon";
  import PauseIcon from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import Sun from "@lucide/svelte/icons/sun";
  import type { Pause, Server, Status } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { call, leaveDemo } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Notice from "../components/Notice.svelte";
  import { toast } from "../components/toast.svelte";
  import type { Icon, Tone } from "../components/tones";
  import { clientName, count } from "../text/format";
  import { go, route } from "./route.svelte";

  type Banner = { tone: Tone; icon: Icon; text: string; button: string; act: () => unknown };

  let { status, server }: { status: Status; server?: Server } = $props();

  // A server's own screen shows its faults in full.
  const warnings = $derived(
    status.warnings.filter(({ subject }) => !(subject === server?.name && (server.policy_broken || server.fault))),
  );

  function paused(only?: Pause): Banner {
    const { client, server, connection } = only ?? {};
    const which = [client && `from ${clientName(client)}`, server && `to ${server}`, connection && "on one connection"];
    const text = `Paused. ${["Every call", ...which].filter(Boolean).join(" ")} is refused until you resume.`;
    return { tone: "deny", icon: PauseIcon, text, button: "Resume", act: () => call("pause", { paused: false, only }) };
  }

  const banners = $derived.by(() => {
    const all: Banner[] = status.paused ? [paused()] : status.pauses.map(paused);
    if (link.demo) {
      const text =
        "This is the demo: a scripted agent gets stuck in a loop, then asks you for something. Your own calls are still checked.";
      all.unshift({ tone: "hide", icon: Play, text, button: "Leave the demo", act: leaveDemo });
    }
    if (status.away) {
      const text = "You are away. A call that would ask you is refused at once.";
      all.push({ tone: "ask", icon: Moon, text, button: "I am back", act: () => call("away.set", { away: false }) });
    }
    const review = { button: "Review", act: () => go({ screen: "approvals" }) };
    if (route().screen === "approvals") return all;
    if (status.digest)
      all.push({ tone: "hide", icon: Sun, text: "Welcome back. See what happened while you were away.", ...review });
    if (status.held_changes) {
      all.push({
        tone: "ask",
        icon: Lock,
        text: `The lock holds ${count(status.held_changes, "policy edit")} for you.`,
        ...review,
      });
    }
    return all;
  });
</script>

{#if banners.length || warnings.length}
  <div>
    {#each banners as { button, act, ...notice }, index (index)}
      <Notice {...notice}>
        {#snippet action()}<Button onclick={() => Promise.resolve(act()).catch(toast.fail)}>{button}</Button>{/snippet}
      </Notice>
    {/each}
    {#each warnings as warning, index (index)}
      <Notice tone="ask" text={warning.message} />
    {/each}
  </div>
{/if}

<style>
  div {
    --control: 26px;
    display: grid;
    flex: none;
    gap: 6px;
    max-height: 28%;
    padding: 8px 8px 0;
    overflow-y: auto;
  }
</style>
