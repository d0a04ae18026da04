<script lang="ts">
  import FolderPlus from "@lucide/svelte/icons/folder-plus";
  import { link } from "../api/link.svelte";
  import { call, pickFolder } from "../api/shell";
  import Button from "../components/Button.svelte";
  import { toast } from "../components/toast.svelte";

  async function add() {
    const folder = await pickFolder();
    if (!folder) return;
    await call("clients.add_project", { folder });
    toast.show({ text: `Toolbooth now looks for servers in ${link.shorten(folder)}.` });
  }
</script>

<Button icon={FolderPlus} onclick={() => add().catch(toast.fail)}>Add project folder</Button>
