// All that the screens ask of the desktop shell. No other module imports Tauri.

import { Channel, invoke } from "@tauri-apps/api/core";
import type { Error as Refusal, ErrorCode, Methods, Topic } from "./generated";

export type LinkState =
  { state: "starting" | "reconnecting" | "up" | "stopped" } | { state: "failed"; message: string };

/** Mirrors `Update` in `src-tauri/src/windows.rs`. */
export type Update = { link: LinkState } | { changed: Topic };

export class Failure extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }

  static from(thrown: unknown): Failure {
    if (thrown instanceof Failure) return thrown;
    const { code = "failed", message = String(thrown) } = Object(thrown) as Partial<Refusal>;
    return new Failure(code, message);
  }
}

/** Calls the gateway. Throws a `Failure`. */
export async function call<M extends keyof Methods>(
  method: M,
  params: Methods[M]["params"],
): Promise<Methods[M]["reply"]> {
  try {
    return await invoke("call", { method, params });
  } catch (thrown) {
    throw Failure.from(thrown);
  }
}

/** Resolves to the user's home folder. */
export function watch(listener: (update: Update) => void): Promise<string | null> {
  return invoke("watch", { updates: new Channel(listener) });
}

export const startGateway = () => invoke("start_gateway");
export const quit = () => invoke("quit");
