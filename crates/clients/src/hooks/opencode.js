// Toolbooth wrote this file, and `toolbooth clients restore` removes it. Do not edit it.
// It has Toolbooth check each tool call before opencode runs it.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

const { folder, program, args, beforeMs, afterMs, unchecked } = SETTINGS;

/** Resolves to why the call must not run, or to nothing. */
function send(event, timeout) {
  // Without the folder Toolbooth has been removed, and must not go on refusing calls.
  if (!existsSync(folder)) return Promise.resolve();
  return new Promise((resolve) => {
    const hook = spawn(program, args, { stdio: ["pipe", "ignore", "pipe"], timeout, windowsHide: true });
    let reason = "";
    hook.on("error", () => resolve(unchecked));
    hook.on("close", (status) => resolve(status === 0 ? undefined : reason.trim() || unchecked));
    hook.stderr.setEncoding("utf8").on("data", (text) => (reason += text));
    // A hook that ends early says why by its status.
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(event));
  }).catch(() => unchecked);
}

export const Toolbooth = async ({ directory }) => {
  /** A subagent's calls belong to the run that started it. */
  const runs = new Map();
  /** Only a call that was let through has an outcome. */
  const running = new Set();

  const describe = (name, { sessionID, tool, callID }) => ({
    hook_event_name: name,
    session_id: runs.get(sessionID) ?? sessionID,
    cwd: directory,
    tool_name: tool,
    tool_use_id: callID,
  });

  return {
    "tool.execute.before": async (call, { args }) => {
      const reason = await send({ ...describe("PreToolUse", call), tool_input: args }, beforeMs);
      if (reason) throw new Error(reason);
      running.add(call.callID);
    },
    "tool.execute.after": async (call, result) => {
      running.delete(call.callID);
      await send({ ...describe("PostToolUse", call), tool_input: call.args, tool_response: result }, afterMs);
    },
    event: async ({ event }) => {
      const { info, part } = event.properties ?? {};
      if (event.type === "session.created" && info?.parentID) {
        runs.set(info.id, runs.get(info.parentID) ?? info.parentID);
      }
      // A tool that throws has no event after it.
      if (part?.state?.status === "error" && running.delete(part.callID)) {
        const { input, error } = part.state;
        await send({ ...describe("PostToolUseFailure", part), tool_input: input, error }, afterMs);
      }
    },
  };
};
