<!-- What holds for every screen: the demo, pauses, being away, and the gateway's warnings. -->
<script lang="ts">
  import Lock from "@lucide/svelte/icons/lock";
  import Moon from "@lucide/svelte/icons/moon";
  import PauseIcon from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import Sun from "@lucide/svelte/icons/sun";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Pause, Server, Status, Warning } from "../api/generated";
  import { link } from "../api/link.svelte";
  import { Live } from "../api/live.svelte";
  import { call, leaveDemo } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Notice from "../components/Notice.svelte";
  import { reachable } from "../components/scrolling";
  import { toast } from "../components/toast.svelte";
  import type { Icon, Tone } from "../components/tones";
  import { BUILTIN, clientName, count } from "../text/format";
  import { go, route } from "./route.svelte";

  type Banner = { tone: Tone; icon: Icon; text: string; button?: string; act?: () => unknown };

  /** `server` is the one whose screen shows. */
  let { status, servers, server }: { status: Status; servers: Server[]; server?: Server } = $props();
  const held = new Live(["approvals", "status"], () => call("lock.changes", {}));

  /** A server's own screen shows its broken policy in full, and a held edit has a banner of its own. */
  function warn({ subject, message }: Warning): Banner[] {
    const banner = { tone: "ask", icon: TriangleAlert, text: message } as const;
    if (subject === "hooks") {
      return route().screen === "clients"
        ? []
        : [{ ...banner, button: "Review", act: () => go({ screen: "clients" }) }];
    }
    const about = servers.find(({ name }) => name === subject);
    if (about?.unreviewed && !about.policy_broken && !held.value?.some(({ policy }) => policy === subject)) {
      return [{ ...banner, button: "Review", act: () => go({ screen: "server", server: about.name, tab: "record" }) }];
    }
    if (!about?.policy_broken) return held.value?.some(({ policy }) => policy === subject) ? [] : [banner];
    if (about === server) return [];
    const text = `The policy file of \`${about.name}\` is broken. Its last good revision stays in force.`;
    return [{ ...banner, text, button: "Show", act: () => go({ screen: "server", server: about.name }) }];
  }

  function paused(only?: Pause): Banner {
    const { client, server, connection } = only ?? {};
    const which = [
      client && `from ${clientName(client)}`,
      server && `to ${server === BUILTIN ? "a built-in tool" : server}`,
      connection && "on one connection",
    ];
    const others = !only && status.pauses.length ? ` ${count(status.pauses.length, "narrower pause")} will stay.` : "";
    const text = `Paused. ${["Every call", ...which].filter(Boolean).join(" ")} is refused until you resume.${others}`;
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
    all.push(...status.warnings.flatMap(warn));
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

{#if banners.length}
  <div {@attach reachable}>
    {#each banners as { button, act, ...notice }, index (index)}
      <Notice {...notice}>
        {#snippet action()}
          {#if act}<Button onclick={() => Promise.resolve(act()).catch(toast.fail)}>{button}</Button>{/if}
        {/snippet}
      </Notice>
    {/each}
  </div>
{/if}

<style>
  div {
    --control: 26px;
    display: grid;
    flex: none;
    gap: 6px;
    max-height: 31%;
    padding: 8px 8px 0;
    overflow-y: auto;
  }
</style>
