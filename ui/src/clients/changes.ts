import type { FileChange } from "../api/generated";
import { count } from "../text/format";

export const changedEntries = (changes: FileChange[]) => changes.reduce((sum, file) => sum + file.changed.length, 0);

/** The names of the clients whose hooks change. */
export const hookedClients = (changes: FileChange[]) => [
  ...new Set(changes.filter(({ hooks }) => hooks).map(({ client_name }) => client_name)),
];

/** What changes, as in "2 servers and the built-in tools of Cursor". Empty if nothing does. */
export function subject(changes: FileChange[]): string {
  const entries = changedEntries(changes);
  const clients = hookedClients(changes);
  const tools = `the built-in tools of ${clients.length === 1 ? clients.join() : count(clients.length, "client")}`;
  return [entries && count(entries, "server"), clients.length && tools].filter(Boolean).join(" and ");
}

/** Only what was left undone. */
export function troubled(changes: FileChange[]): FileChange[] {
  return changes
    .filter((file) => file.problem || file.left.length)
    .map((file) => ({ ...file, changed: [], step: null, diff: "" }));
}

/** What to do so that the clients notice. */
export const restarts = (changes: FileChange[]) => [...new Set(changes.flatMap(({ restart }) => restart ?? []))];

/** What the user should know or still do: where a new server's secrets are, or how to trust a hook. */
export function notesOf(changes: FileChange[]): string[] {
  const entries = changes.flatMap((file) => file.changed);
  const ofServers = entries.flatMap(({ server, notes }) => notes.map((note) => `\`${server}\`: ${note}`));
  return [...new Set([...ofServers, ...changes.flatMap(({ step }) => step ?? [])])];
}
