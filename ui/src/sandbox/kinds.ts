import FolderOpen from "@lucide/svelte/icons/folder-open";
import FolderPen from "@lucide/svelte/icons/folder-pen";
import Globe from "@lucide/svelte/icons/globe";
import Variable from "@lucide/svelte/icons/variable";
import type { Permission, PermissionKind } from "../api/generated";
import { link } from "../api/link.svelte";
import type { Icon } from "../components/tones";

export const KINDS: Record<PermissionKind, { label: string; icon: Icon }> = {
  read: { label: "Read only", icon: FolderOpen },
  write: { label: "Read and write", icon: FolderPen },
  host: { label: "Connect", icon: Globe },
  variable: { label: "See", icon: Variable },
};

export const isPath = ({ kind }: Permission) => kind === "read" || kind === "write";

export function shown(permission: Permission): string {
  if (permission.kind === "host" && permission.value === "*") return "Any public host";
  return isPath(permission) ? link.shorten(permission.value) : permission.value;
}
