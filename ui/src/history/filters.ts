// The history's filters as the choices of its menus, and times as the user types them.

import type { Decision, Outcome } from "../api/generated";
import type { Filters } from "../frame/route.svelte";
import { FILTERS, LOOKS, type Fate } from "./fates";

export const RAN: Decision[] = ["allowed", "approved"];

export const OUTCOMES: Record<Outcome, string> = {
  ok: "Succeeded",
  error: "Failed",
  cancelled: "Cancelled",
  unknown: "May have run",
};

/** What became of a call. One menu holds decisions and outcomes, since only a call that ran has an outcome. */
export const FATES: (Filters & { label: string })[] = [
  { label: "All decisions" },
  { label: "Ran", ran: true },
  { label: "Stopped", ran: false },
  ...Object.entries(LOOKS).map(([fate, { label }]) => ({ label, ...FILTERS[fate as Fate] })),
  ...Object.entries(OUTCOMES).map(([outcome, label]) => ({ label, outcome: outcome as Outcome })),
];

export function fateLabel({ decision, outcome, ran }: Filters): string {
  const same = (fate: Filters) =>
    String(fate.decision) === String(decision) && fate.outcome === outcome && fate.ran === ran;
  const decisions = [decision ?? []].flat().map((one) => LOOKS[one].label);
  return FATES.find(same)?.label ?? [...decisions, ...(outcome ? [OUTCOMES[outcome]] : [])].join(", ");
}

const HOUR = 3_600_000;

/** Each gives its start. */
export const TIMES: Record<string, () => number | undefined> = {
  "Any time": () => undefined,
  "Last hour": () => Date.now() - HOUR,
  Today: () => new Date().setHours(0, 0, 0, 0),
  "Last 7 days": () => Date.now() - 7 * 24 * HOUR,
  "Last 30 days": () => Date.now() - 30 * 24 * HOUR,
};

const SPAN = {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
} as const;
const withoutYear = new Intl.DateTimeFormat(undefined, SPAN);
const withYear = new Intl.DateTimeFormat(undefined, { ...SPAN, year: "numeric" });
const isThisYear = (time = Date.now()) => new Date(time).getFullYear() === new Date().getFullYear();

export function spanLabel({ since, until }: Filters): string {
  const spanFormat = isThisYear(since) && isThisYear(until) ? withoutYear : withYear;
  if (since === undefined) return until === undefined ? "Any time" : `Before ${spanFormat.format(until)}`;
  return until === undefined ? `Since ${spanFormat.format(since)}` : spanFormat.formatRange(since, until);
}

/** In local time, as `readTime` takes it. */
export function writeTime(time: number): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}

/** Reads `2026-03-09` or `2026-03-09 14:30` as local time. Anything else, such as a 31st of April, is NaN. */
export function readTime(text: string): number {
  const [, day, hour = "0", minute = "00"] = /^(\d{4}-\d\d-\d\d)(?:(?:\s+|T)(\d\d?):(\d\d))?$/.exec(text.trim()) ?? [];
  const time = day ? new Date(`${day}T${hour.padStart(2, "0")}:${minute}`).getTime() : NaN;
  return !Number.isNaN(time) && writeTime(time).startsWith(`${day} `) ? time : NaN;
}
