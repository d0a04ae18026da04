// Numbers, times and commands in words.

import type { Launch } from "../api/generated";

const clockFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const minuteFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function count(number: number, noun: string): string {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

const SPELLINGS = new Map([
  ["other", "A client"],
  ["vscode", "VS Code"],
  ["cli", "CLI"],
  ["opencode", "opencode"],
]);

/** A label such as `claude-code` as its makers write it. Any other kind of label stays as it is. */
export function clientName(label: string): string {
  if (!/^[a-z]+(-[a-z]+)*$/.test(label)) return label;
  const spell = (word: string) =>
    (word !== "other" && SPELLINGS.get(word)) || word.replace(/^./, (first) => first.toUpperCase());
  return SPELLINGS.get(label) ?? label.split("-").map(spell).join(" ");
}

/** The server under which clients' own tools are judged and recorded. */
export const BUILTIN = "@builtin";

export const serverName = (server: string) => (server === BUILTIN ? "Built-in tools" : server);

/** The time of day for today, and the day for anything older. */
export function when(time: number): string {
  return (new Date(time).toDateString() === new Date().toDateString() ? clockFormat : dayFormat).format(time);
}

/** The day and the minute. */
export function moment(time: number): string {
  const days = [0, 1].map((back) => new Date(new Date().setDate(new Date().getDate() - back)).toDateString());
  const day = ["Today", "Yesterday"][days.indexOf(new Date(time).toDateString())] ?? dayFormat.format(time);
  return `${day}, ${minuteFormat.format(time)}`;
}

/** A length of time to the minute. */
export function minutes(milliseconds: number): string {
  const whole = Math.floor(milliseconds / 60_000);
  if (whole < 1) return "under a minute";
  return [whole >= 60 && `${Math.floor(whole / 60)} h`, whole % 60 && `${whole % 60} min`].filter(Boolean).join(" ");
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
