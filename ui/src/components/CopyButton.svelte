<!-- Copies text, and says so in place. Without words it shows only its icon. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Copy from "@lucide/svelte/icons/copy";
  import type { Snippet } from "svelte";
  import Button from "./Button.svelte";
  import { toast } from "./toast.svelte";

  const SHOWN_MS = 2000;

  /** `what` ends "Copy …". */
  type Props = { text: string; what: string; kind?: "plain" | "primary" | "quiet"; children?: Snippet };

  let { text, what, kind, children }: Props = $props();
  let copied = $state(false);

  $effect(() => {
    if (!copied) return;
    const timer = setTimeout(() => (copied = false), SHOWN_MS);
    return () => clearTimeout(timer);
  });

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      copied = true;
    } catch {
      toast.fail("The clipboard is not available. Select the text and copy it by hand.");
    }
  }
</script>

<Button {kind} icon={copied ? Check : Copy} label={children ? undefined : `Copy ${what}`} {children} onclick={copy} />
<span class="unseen" role="status">{copied ? `Copied ${what}.` : ""}</span>
