import { expect, test, vi } from "vitest";
import { readTime, writeTime } from "./filters";

// The icons are components, which these tests have no use for.
vi.mock("../components/tones", () => ({ DECISIONS: {} }));

test("a typed time is local, with or without its hour", () => {
  expect(readTime("2026-03-09")).toBe(new Date(2026, 2, 9).getTime());
  expect(readTime(" 2026-03-09  9:05 ")).toBe(new Date(2026, 2, 9, 9, 5).getTime());
  expect(writeTime(readTime("2026-12-31T23:59"))).toBe("2026-12-31 23:59");
});

test.each(["", "yesterday", "2026-04-31", "2026-13-01", "2026-03-09 25:00", "09/03/2026"])("%j is no time", (text) => {
  expect(readTime(text)).toBeNaN();
});
