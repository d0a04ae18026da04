// One run of an agent whose client has the hooks: it sends the events that Claude Code and Codex send.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { callTool } from "./booth.js";
import { binary } from "./desktop.js";

export class Agent {
  #booth;
  #client;
  #calls = 0;

  constructor(booth, session, { client = "claude-code", project = booth.project } = {}) {
    this.#booth = booth;
    this.#client = client;
    this.session = session;
    this.project = project;
  }

  async #send(event) {
    const options = { env: this.#booth.env, cwd: this.project };
    const hook = promisify(execFile)(binary("toolbooth"), ["hook", this.#client], options);
    hook.child.stdin.end(JSON.stringify({ session_id: this.session, cwd: this.project, ...event }));
    return (await hook).stdout.trim();
  }

  /** Resolves to whether the call was let through. If so, `act` plays the tool and gives its result. */
  async call(tool, input, act = () => "") {
    const use = { tool_name: tool, tool_input: input, tool_use_id: `${this.session}-${this.#calls++}` };
    if (await this.#send({ hook_event_name: "PreToolUse", ...use })) return false;
    await this.#send({ hook_event_name: "PostToolUse", ...use, tool_response: (await act()) ?? "" });
    return true;
  }

  /** A call to a protected server, which the hook announces too. */
  async use(client, server, tool, input) {
    await this.call(`mcp__${server}__${tool}`, input, () => callTool(client, tool, input));
  }

  /** Runs the line for real, if it is let through. */
  shell(command) {
    const run = () => promisify(execFile)("sh", ["-c", command], { env: this.#booth.env, cwd: this.project });
    return this.call("Bash", { command }, run);
  }
}
