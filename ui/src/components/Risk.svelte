<!-- A tool's category, coloured by how much harm it can do. -->
<script lang="ts">
  import Banknote from "@lucide/svelte/icons/banknote";
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import Eye from "@lucide/svelte/icons/eye";
  import Pencil from "@lucide/svelte/icons/pencil";
  import Terminal from "@lucide/svelte/icons/terminal";
  import Trash from "@lucide/svelte/icons/trash-2";
  import type { Category } from "../api/generated";
  import Badge from "./Badge.svelte";
  import type { Look } from "./tones";

  const LOOKS: Record<Category, Omit<Look, "label">> = {
    Read: { icon: Eye, tone: "hide" },
    Other: { icon: CircleDashed, tone: "hide" },
    Write: { icon: Pencil, tone: "ask" },
    Execute: { icon: Terminal, tone: "deny" },
    Destructive: { icon: Trash, tone: "deny" },
    Financial: { icon: Banknote, tone: "deny" },
  };

  let { category }: { category: Category } = $props();
</script>

<Badge label={category} {...LOOKS[category]} />
