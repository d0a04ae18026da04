// Numbers, times and commands in words.

import type { Launch } from "../api/generated";

const clockFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function count(number: number, noun: string): string {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

const SPELLINGS = new Map([
  ["other", "A client"],
  ["vscode", "VS Code"],
  ["cli", "CLI"],
]);

/** A label such as `claude-code` as its makers write it. Any other kind of label stays as it is. */
export function clientName(label: string): string {
  if (!/^[a-z]+(-[a-z]+)*$/.test(label)) return label;
  const spell = (word: string) =>
    (word !== "other" && SPELLINGS.get(word)) || word.replace(/^./, (first) => first.toUpperCase());
  return SPELLINGS.get(label) ?? label.split("-").map(spell).join(" ");
}

/** The time of day for today, and the day for anything older. */
export function when(time: number): string {
  return (new Date(time).toDateString() === new Date().toDateString() ? clockFormat : dayFormat).format(time);
}

export function date(time: number): string {
  return dateFormat.format(time);
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1) return "under 1 ms";
  return milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

/** A limit's window as it reads after "per": "minute", "10 minutes". */
export function period(seconds: number): string {
  const units = [
    [86400, "day"],
    [3600, "hour"],
    [60, "minute"],
  ] as const;
  const [size, unit] = units.find(([size]) => seconds % size === 0) ?? [1, "second"];
  return seconds === size ? unit : count(seconds / size, unit);
}

export function launchLine(launch: Launch): string {
  if (launch.kind === "remote") return launch.url;
  return launch.command
    .map((word) => (/^[^\s'"]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}
