// The words, icons and colours of decisions, so that colour never stands alone.

import Ban from "@lucide/svelte/icons/ban";
import Check from "@lucide/svelte/icons/check";
import Clock from "@lucide/svelte/icons/clock";
import EyeOff from "@lucide/svelte/icons/eye-off";
import Gauge from "@lucide/svelte/icons/gauge";
import Hand from "@lucide/svelte/icons/hand";
import UserCheck from "@lucide/svelte/icons/user-check";
import UserX from "@lucide/svelte/icons/user-x";
import type { Control, Decision, Letter } from "../api/generated";

export type Tone = Control["kind"];
export type Icon = typeof Check;
export type Look = { label: string; icon: Icon; tone: Tone };

export const CONTROLS: Record<Tone, Look> = {
  allow: { label: "Allow", icon: Check, tone: "allow" },
  limit: { label: "Limit", icon: Gauge, tone: "limit" },
  ask: { label: "Ask", icon: Hand, tone: "ask" },
  deny: { label: "Deny", icon: Ban, tone: "deny" },
  hide: { label: "Hide", icon: EyeOff, tone: "hide" },
};

export const DECISIONS: Record<Decision, Look> = {
  allowed: { label: "Allowed", icon: Check, tone: "allow" },
  approved: { label: "Approved", icon: UserCheck, tone: "allow" },
  limited: { label: "Limited", icon: Gauge, tone: "limit" },
  denied: { label: "Denied", icon: Ban, tone: "deny" },
  rejected: { label: "Rejected", icon: UserX, tone: "deny" },
  unanswered: { label: "Unanswered", icon: Clock, tone: "hide" },
};

export const GRADES: Record<Letter, Tone> = { A: "allow", B: "allow", C: "ask", D: "deny", F: "deny" };

export const WAITING: Look = { label: "Waiting", icon: Hand, tone: "ask" };
