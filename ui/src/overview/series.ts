// How the overview divides calls: by decision, and by time.

import type { CallCounts, GetOverview } from "../api/generated";
import type { Fate } from "../history/fates";

const MINUTE = 60_000;

const shade = (tone: string, share: number) => `color-mix(in srgb, var(--${tone}) ${share}%, var(--surface))`;

/** From the bottom of a bar. What is usual is pale, so that the rest stands out. */
export const SERIES: { fate: Fate; fill: string }[] = [
  { fate: "allowed", fill: shade("allow", 38) },
  { fate: "approved", fill: shade("allow", 90) },
  { fate: "observed", fill: shade("ask", 70) },
  { fate: "limited", fill: shade("limit", 80) },
  { fate: "denied", fill: shade("deny", 90) },
  { fate: "rejected", fill: shade("deny", 48) },
  { fate: "unanswered", fill: shade("hide", 45) },
];

export function total(calls: CallCounts, series: { fate: Fate }[] = SERIES): number {
  return series.reduce((sum, { fate }) => sum + calls[fate], 0);
}

/** Observed calls get a figure only when there are some. */
export const seriesOf = (calls: CallCounts) => SERIES.filter(({ fate }) => fate !== "observed" || calls.observed);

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
