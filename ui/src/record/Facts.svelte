<!-- What the server is, how it is reached, and how much of that Toolbooth could check. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { ServerRecord } from "../api/generated";
  import { link } from "../api/link.svelte";
  import Badge from "../components/Badge.svelte";
  import Text from "../components/Text.svelte";
  import Section from "./Section.svelte";

  const ORIGINS = {
    npm: "npm package",
    pypi: "PyPI package",
    container: "Image",
    source: "Source",
    local: "Program",
    remote: "Address",
  };
  const METHODS = { oauth: "OAuth", static_token: "A static token", none: "None" };

  let { record }: { record: ServerRecord } = $props();
  const { identity, program, claims, auth } = $derived(record);
  const claim = $derived([claims?.name, claims?.version].filter(Boolean).join(" "));
</script>

{#snippet fact(name: string, text: string)}
  <dt class="faint">{name}</dt>
  <dd><code><Text {text} /></code></dd>
{/snippet}

<Section title="Identity">
  <dl>
    {@render fact(ORIGINS[identity.origin], link.shorten(program?.path ?? identity.name))}
    {#if identity.version || identity.pinned !== null}
      <dt class="faint">Version</dt>
      <dd>
        {#if identity.version}<code><Text text={identity.version} /></code>{/if}
        {#if identity.pinned}
          <Badge tone="allow" icon={Check} label="Pinned" />
        {:else if identity.pinned === false}
          <Badge tone="ask" icon={TriangleAlert} label="Not pinned" />
        {/if}
      </dd>
    {/if}
    {#if program}{@render fact("SHA-256", program.sha256)}{/if}
    {#if claim}{@render fact("Calls itself", claim)}{/if}
    {#if record.verified.length}<dt class="faint">Verified</dt>{/if}
    {#each record.verified as text, index (index)}
      <dd class="line"><Check size={13} /><Text {text} /></dd>
    {/each}
    {#if record.unverified.length}<dt class="faint">Taken on trust</dt>{/if}
    {#each record.unverified as text, index (index)}
      <dd class="line"><CircleDashed size={13} class="faint" /><Text {text} /></dd>
    {/each}
  </dl>
</Section>

<Section title="Auth posture">
  <dl>
    <dt class="faint">Sign-in</dt>
    <dd>{METHODS[auth.method]}</dd>
    <dt class="faint">Channel</dt>
    <dd>
      {#if auth.channel === "unencrypted"}
        <Badge tone="deny" icon={TriangleAlert} label="Not encrypted" />
      {:else}
        {auth.channel === "tls" ? "Encrypted with TLS" : "Stays on this computer"}
      {/if}
    </dd>
    <dt class="faint">Plain secrets</dt>
    {#each auth.plain_text_secrets as text, index (index)}
      <dd class="line"><TriangleAlert size={13} color="var(--deny)" /><Text {text} /></dd>
    {:else}
      <dd>None found</dd>
    {/each}
  </dl>
</Section>

<style>
  dl {
    display: grid;
    grid-template-columns: 104px 1fr;
    gap: 6px 12px;
  }

  dt {
    grid-column: 1;
  }

  dd {
    grid-column: 2;
    overflow-wrap: anywhere;
  }

  .line {
    display: flex;
    gap: 6px;
  }

  .line :global(svg) {
    margin-top: 3px;
  }
</style>
