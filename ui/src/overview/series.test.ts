import { afterEach, expect, test, vi } from "vitest";
import { RANGES } from "./series";

function edges(range: keyof typeof RANGES, zone: string, now: string) {
  vi.stubEnv("TZ", zone);
  vi.setSystemTime(new Date(now));
  return RANGES[range]().edges;
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test.each([
  ["2026-03-31T10:00Z", 23],
  ["2026-10-27T10:00Z", 25],
])("on %s, days start at midnight, and one has %i hours", (now, odd) => {
  const month = edges("Last 30 days", "Europe/Berlin", now);
  expect(month.map((edge) => new Date(edge).getHours())).toEqual(Array(31).fill(0));
  const lengths = month.slice(1).map((edge, index) => (edge - (month[index] ?? 0)) / 3_600_000);
  expect(lengths.filter((hours) => hours !== 24)).toEqual([odd]);
  const week = edges("Last 7 days", "Europe/Berlin", now);
  expect(week.map((edge) => new Date(edge).getHours())).toEqual(week.map((_, index) => (index % 4) * 6));
  expect(week.at(-1)).toBe(month.at(-1));
});

test.each([
  ["Europe/Berlin", "2026-10-25T01:30Z", "2026-10-25T01:00Z"],
  ["Asia/Kathmandu", "2026-10-25T01:30Z", "2026-10-25T01:15Z"],
])("in %s, the last of 24 hours is the one under way", (zone, now, start) => {
  expect(edges("Last 24 hours", zone, now).at(-2)).toBe(new Date(start).getTime());
});
