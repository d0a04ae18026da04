<!-- Why a policy's file is not in force. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { Problem } from "../api/generated";
  import Notice from "../components/Notice.svelte";
  import { link } from "../api/link.svelte";
  import Message from "../components/Message.svelte";
  import Text from "../components/Text.svelte";

  let { path, problems, hint, action }: { path: string; problems: Problem[]; hint?: string; action?: Snippet } =
    $props();
</script>

<Notice title="The policy's file is broken, so the last good version stays in force" {action}>
  <ul>
    {#each problems as { line, message, help }, index (index)}
      <li class="wrap">
        {#if line}<strong>Line {line}:</strong>{/if}
        <Message text={help ? `${message}; ${help}` : message} />
      </li>
    {/each}
  </ul>
  <code class="wrap"><Text text={link.shorten(path)} /></code>
  {#if hint}<p>{hint}</p>{/if}
</Notice>

<style>
  ul {
    margin: 2px 0;
  }

  li {
    white-space: normal;
  }

  code {
    color: var(--ink-soft);
  }
</style>
