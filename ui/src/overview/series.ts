// How the overview divides calls: by decision, and by time.

import type { CallCounts, Decision, GetOverview } from "../api/generated";

const HOUR = 3_600_000;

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

function daysBack(days: number): number {
  const start = new Date();
  start.setDate(start.getDate() - days);
  return start.setHours(0, 0, 0, 0);
}

export const RANGES = {
  "Last hour": () => ({ since: Date.now() - HOUR, step: HOUR / 12 }),
  "Last 24 hours": () => ({ since: new Date().setMinutes(0, 0, 0) - 23 * HOUR, step: HOUR }),
  "Last 7 days": () => ({ since: daysBack(6), step: 6 * HOUR }),
  "Last 30 days": () => ({ since: daysBack(29), step: 24 * HOUR }),
} satisfies Record<string, () => GetOverview>;

/** The gateway counts the busiest tools from here. */
export const startOfHour = (time: number) => time - (time % HOUR);
