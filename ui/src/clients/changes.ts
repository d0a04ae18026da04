import type { FileChange } from "../api/generated";

export const changedEntries = (changes: FileChange[]) => changes.reduce((sum, file) => sum + file.changed.length, 0);

/** Only what was left undone. */
export function troubled(changes: FileChange[]): FileChange[] {
  return changes.filter((file) => file.problem || file.left.length).map((file) => ({ ...file, changed: [], diff: "" }));
}

/** What to do so that the clients notice. */
export const restarts = (changes: FileChange[]) => [...new Set(changes.flatMap(({ restart }) => restart ?? []))];

/** What the user should know of the servers that were added: where their secrets are, or whose rules they took over. */
export function notesOf(changes: FileChange[]): string[] {
  const entries = changes.flatMap((file) => file.changed);
  return [...new Set(entries.flatMap(({ server, notes }) => notes.map((note) => `\`${server}\`: ${note}`)))];
}
