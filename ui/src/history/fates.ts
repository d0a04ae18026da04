// What became of a call, in the same words and with the same filters wherever calls are shown or counted.

import Eye from "@lucide/svelte/icons/eye";
import Moon from "@lucide/svelte/icons/moon";
import type { Call, CallCounts, Decision } from "../api/generated";
import { DECISIONS, WAITING, type Look } from "../components/tones";
import type { Filters } from "../frame/route.svelte";

/** A decision that was enforced, or `observed` for one that would have stopped the call. */
export type Fate = keyof CallCounts;

const WOULD: Partial<Record<Decision, string>> = {
  limited: "Would be limited",
  denied: "Would be denied",
  unanswered: "Would ask",
};

export const LOOKS: Record<Fate, Look> = { ...DECISIONS, observed: { label: "Observed", icon: Eye, tone: "ask" } };

export const FILTERS: Record<Fate, Filters> = {
  allowed: { decision: "allowed" },
  approved: { decision: "approved" },
  limited: { decision: "limited", ran: false },
  denied: { decision: "denied", ran: false },
  rejected: { decision: "rejected", ran: false },
  unanswered: { decision: "unanswered", ran: false },
  observed: { decision: Object.keys(WOULD) as Decision[], ran: true },
};

/** What an enforced policy would have done, for a call that ran only because its policy observes. */
export const would = (call: Call) => (call.observed ? WOULD[call.decision] : undefined);

/** It counts as unanswered, but nobody was asked. */
const AWAY: Look = { ...DECISIONS.unanswered, label: "Refused", icon: Moon };

export function look(call: Call): Look {
  if (call.waiting) return WAITING;
  if (would(call)) return LOOKS.observed;
  return call.rule === "(away)" ? AWAY : LOOKS[call.decision];
}
