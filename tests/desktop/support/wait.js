import { setTimeout as sleep } from "node:timers/promises";

/** Generous, since the machine may be busy. Only a failing test waits this long; lower it while you mend one. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

/** Tries `probe` until it returns something true, and returns that. */
export async function until(what, probe) {
  const deadline = Date.now() + PATIENCE_MS;
  for (let cause; ; await sleep(80)) {
    try {
      const found = await probe();
      if (found) return found;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause });
  }
}
