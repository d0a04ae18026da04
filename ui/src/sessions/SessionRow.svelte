<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Session } from "../api/generated";
  import { link } from "../api/link.svelte";
  import Monogram from "../clients/Monogram.svelte";
  import Badge from "../components/Badge.svelte";
  import Text from "../components/Text.svelte";
  import { WAITING } from "../components/tones";
  import { go } from "../frame/route.svelte";
  import { clientName, count, date, minutes, moment } from "../text/format";
  import { visible } from "../text/visible";
  import { serversOf, title } from "./words";

  /** `files` is how many it changed. */
  let { session, files }: { session: Session; files?: number } = $props();
</script>

<button onclick={() => go({ screen: "session", id: session.id })}>
  <Monogram name={visible(clientName(session.client))} />
  <span class="lines">
    <strong class="one-line" title={session.project && visible(link.shorten(session.project))}>
      <Text text={title(session)} />
    </strong>
    <span class="faint small one-line"><Text text={serversOf(session)} /></span>
  </span>
  <span class="badges">
    {#if session.waiting}<Badge {...WAITING} label="{session.waiting} waiting" />{/if}
    {#if session.stopped}<Badge tone="deny" icon={Ban} label="{session.stopped.toLocaleString()} stopped" />{/if}
  </span>
  <span class="lines figures">
    <span>{count(session.calls, "call")}</span>
    {#if files}<span class="faint small one-line">{count(files, "file")} changed</span>{/if}
  </span>
  <span class="lines figures">
    <time title="Its last call. It began on {date(session.started)}.">{moment(session.latest)}</time>
    <span class="faint small one-line">ran {minutes(session.latest - session.started)}</span>
  </span>
  <ChevronRight size={15} class="faint" />
</button>

<style>
  button {
    display: grid;
    grid-template-columns: 32px 1fr auto 104px 116px 15px;
    align-items: center;
    gap: 14px;
    width: 100%;
    padding: 11px var(--gutter);
    border-bottom: 1px solid var(--line);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }

  .lines {
    display: grid;
    gap: 1px;
  }

  .badges {
    display: flex;
    gap: 6px;
    padding-right: 14px;
  }

  @container (max-width: 660px) {
    .badges {
      flex-direction: column;
      align-items: end;
      gap: 2px;
      padding: 0;
    }
  }
</style>
