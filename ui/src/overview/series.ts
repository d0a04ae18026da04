// How the overview divides calls: by decision, and by time.

import type { CallCounts, Decision, GetOverview } from "../api/generated";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const shade = (tone: string, share: number) => `color-mix(in srgb, var(--${tone}) ${share}%, var(--surface))`;

/** From the bottom of a bar. What is usual is pale, so that the rest stands out. */
export const SERIES: { decision: Decision; fill: string }[] = [
  { decision: "allowed", fill: shade("allow", 38) },
  { decision: "approved", fill: shade("allow", 90) },
  { decision: "limited", fill: shade("limit", 80) },
  { decision: "denied", fill: shade("deny", 90) },
  { decision: "rejected", fill: shade("deny", 48) },
  { decision: "unanswered", fill: shade("hide", 45) },
];

export function total(calls: CallCounts, series: { decision: Decision }[] = SERIES): number {
  return series.reduce((sum, { decision }) => sum + calls[decision], 0);
}

/** Periods of some minutes, on the local clock's marks, of which the last is under way. */
function minutes(count: number, length: number): GetOverview {
  const now = new Date();
  const start = now.getTime() - (now.getTime() % MINUTE) - (now.getMinutes() % length) * MINUTE;
  return { edges: Array.from({ length: count + 1 }, (_, index) => start + (index + 1 - count) * length * MINUTE) };
}

/** By the calendar, since a day on which the clocks change does not have 24 hours. */
function days(count: number, parts: number): GetOverview {
  const now = new Date();
  const edge = (index: number) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - count, (index * 24) / parts).getTime();
  return { edges: Array.from({ length: count * parts + 1 }, (_, index) => edge(index)) };
}

export const RANGES = {
  "Last hour": () => minutes(12, 5),
  "Last 24 hours": () => minutes(24, 60),
  "Last 7 days": () => days(7, 4),
  "Last 30 days": () => days(30, 1),
};

/** The gateway counts the busiest tools from here. */
export const startOfHour = (time: number) => time - (time % HOUR);
