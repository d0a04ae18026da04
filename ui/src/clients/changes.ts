import type { FileChange } from "../api/generated";

export const changedEntries = (changes: FileChange[]) => changes.reduce((sum, file) => sum + file.changed.length, 0);

/** Only what was left undone. */
export function troubled(changes: FileChange[]): FileChange[] {
  return changes.filter((file) => file.problem || file.left.length).map((file) => ({ ...file, changed: [], diff: "" }));
}
