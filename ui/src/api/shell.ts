// All that the screens ask of the desktop shell. No other module imports Tauri.

import { Channel, invoke } from "@tauri-apps/api/core";
import type { Error as Refusal, ErrorCode, Methods, Topic } from "./generated";

export type LinkState =
  { state: "starting" | "reconnecting" | "up" | "demo" | "stopped" } | { state: "failed"; message: string };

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

/** A page shows one gateway for all its life, the real one or the demo's, so that nothing of one reaches the other. */
let demo: boolean | undefined;

/** Calls the gateway. Throws a `Failure`. */
export function call<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["reply"]> {
  return ask("call", { method, params, demo });
}

/** Resolves to the user's home folder. */
export function watch(listener: (update: Update) => void): Promise<string | null> {
  const updates = new Channel<Update>((update) => {
    if ("link" in update) {
      demo ??= update.link.state === "demo";
      if (demo !== (update.link.state === "demo")) return location.reload();
    }
    listener(update);
  });
  return invoke("watch", { updates });
}

export const startGateway = () => invoke("start_gateway");
export const quit = () => invoke("quit");

async function ask<T>(command: string, args?: Record<string, unknown>): Promise<T> {
  try {
    return await invoke(command, args);
  } catch (thrown) {
    throw Failure.from(thrown);
  }
}

/** The system's dialogs. Each resolves to the chosen path, or to null if the user cancelled. */
export const pickFolder = () => ask<string | null>("pick_folder");
export const pickFile = () => ask<string | null>("pick_file");
export const pickSaveFile = (name: string) => ask<string | null>("pick_save_file", { name });
export const saveText = (name: string, text: string) => ask<string | null>("save_text", { name, text });

/** Opens an http or https address in the user's browser. */
export const openUrl = (url: string) => ask<null>("open_url", { url });

export const startsAtLogin = () => ask<boolean>("starts_at_login");
export const startAtLogin = (on: boolean) => ask<null>("start_at_login", { on });

/** Either loads the page afresh. */
export const startDemo = () => ask<null>("start_demo");
export const leaveDemo = () => ask<null>("leave_demo");

/** Quits the app, unless it fails. */
export const uninstall = (deleteData: boolean) => ask<null>("uninstall", { deleteData });
