import { expect, test, vi } from "vitest";
import { readTime, spanLabel, writeTime } from "./filters";

// The icons are components, which these tests have no use for.
vi.mock("./fates", () => ({ LOOKS: {}, FILTERS: {} }));

test("a typed time is local, with or without its hour", () => {
  expect(readTime("2026-03-09")).toBe(new Date(2026, 2, 9).getTime());
  expect(readTime(" 2026-03-09  9:05 ")).toBe(new Date(2026, 2, 9, 9, 5).getTime());
  expect(writeTime(readTime("2026-12-31T23:59"))).toBe("2026-12-31 23:59");
});

test.each(["", "yesterday", "2026-04-31", "2026-13-01", "2026-03-09 25:00", "09/03/2026"])("%j is no time", (text) => {
  expect(readTime(text)).toBeNaN();
});

test("a span names its year, unless that is this one", () => {
  const year = new Date().getFullYear();
  expect(spanLabel({ since: new Date(year, 1, 1).getTime() })).not.toContain(`${year}`);
  expect(spanLabel({ since: new Date(2020, 1, 1).getTime() })).toContain("2020");
  expect(spanLabel({ until: new Date(2020, 1, 1).getTime() })).toContain("2020");
});
