import Minus from "@lucide/svelte/icons/minus";
import ScrollText from "@lucide/svelte/icons/scroll-text";
import type { HazardAction } from "../api/generated";
import { CONTROLS, type Look } from "../components/tones";

/** `fate` ends a sentence about a call. */
export const ACTIONS: Record<HazardAction, Look & { fate: string }> = {
  off: { label: "Off", icon: Minus, tone: "hide", fate: "runs unchecked" },
  log: { label: "Log", icon: ScrollText, tone: "limit", fate: "runs, and is noted in the history" },
  ask: { ...CONTROLS.ask, fate: "asks you first" },
  deny: { ...CONTROLS.deny, fate: "is denied" },
};
