// The real app on a desktop of its own, the real MCP client, and the steps that tests share.

import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { binary, Desktop, ROOT } from "./desktop.js";
import { until } from "./wait.js";
import { button, launch } from "./webdriver.js";

export const PROMPT = "Toolbooth approval";
export const FILESYSTEM = path.join(ROOT, "tests/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

export const tool = (name) => `//*[@role="group"][@aria-label="${name}"]`;
export const chosen = (name, control) => `${tool(name)}${button(control)}[@aria-checked="true"]`;
export const DIALOG = '//*[@role="dialog"]';
export const CALLS = '//*[@role="listbox"]//*[@role="option"]';

export class Booth extends Desktop {
  #clients = [];

  async start() {
    for (const name of ["toolbooth", "toolbooth-desktop"]) {
      if (!fs.existsSync(binary(name))) throw new Error(`${binary(name)} is missing. Run \`cargo build -p ${name}\`.`);
    }
    this.project = this.path("code/shop");
    fs.mkdirSync(this.project, { recursive: true });
    await super.start();
    this.app = await launch(this);
    await this.app.sees("Checking calls");
    // A slow machine must not turn a question into an unanswered one.
    await this.toolbooth("config", "set", "approval.hold", "300");
    // Tests set up with commands, so the app must not offer the lock to one that has servers already.
    await this.toolbooth("lock", "off");
  }

  /** Clicks, and returns once the app's process has ended. */
  async quitBy(xpath) {
    const pid = await this.run("xdotool", "getwindowpid", (await this.windows("Toolbooth"))[0]);
    await this.app.click(xpath);
    await until("the app to end", async () => /^Z|^$/.test(await this.run("ps", "-o", "stat=", pid).catch(() => "")));
  }

  async stop() {
    await Promise.allSettled(this.#clients.map((client) => client.close()));
    await super.stop();
  }

  /** Writes a client's settings, in which each of the names is the filesystem server. */
  configure(file, names, extra = {}) {
    const entry = { command: process.execPath, args: [FILESYSTEM, this.project], ...extra };
    const mcpServers = Object.fromEntries(names.map((name) => [name, entry]));
    return this.write(file, JSON.stringify({ mcpServers }, null, 2) + "\n");
  }

  addFilesystem(name = "files") {
    return this.toolbooth("server", "add", name, "--", process.execPath, FILESYSTEM, this.project);
  }

  async setPolicy(server, policy) {
    await this.toolbooth(
      "policy",
      "set",
      server,
      this.write("policy.json", JSON.stringify({ version: "1", ...policy })),
    );
  }

  /** An MCP client that reaches the server as an AI app would. */
  async connect(
    server,
    name = "Cursor",
    command = { command: binary("toolbooth"), args: ["connect", server, "--client", name] },
  ) {
    const client = new Client({ name, version: "1" });
    this.#clients.push(client);
    await client.connect(
      new StdioClientTransport({
        ...command,
        env: { ...this.env, ...command.env },
        cwd: this.project,
        stderr: "ignore",
      }),
    );
    return client;
  }

  /** Starts a call to the filesystem server's `write_file`. */
  writeFile(client, name, content = "hello") {
    return callTool(client, "write_file", { path: path.join(this.project, name), content });
  }

  wrote(name) {
    return fs.existsSync(path.join(this.project, name));
  }

  go(place) {
    return this.app.click(`//nav//button[span[normalize-space()="${place}"]]`);
  }

  async goToCalls() {
    await this.go("History");
    await this.app.click(button("All calls"));
  }

  /** Brings the tool's row into view, since the list renders only what shows. */
  async search(name) {
    await this.app.fill('//input[@type="search"]', name);
    await this.app.find(tool(name));
  }

  async setControl(name, control) {
    await this.search(name);
    await this.app.click(tool(name) + button(control));
    await this.app.find(
      `${tool(name)}//*[@role="radiogroup"][not(contains(@class, "inherited"))]${button(control)}[@aria-checked="true"]`,
    );
  }

  promptClosed() {
    return until("the prompt to close", async () => (await this.windows(PROMPT)).length === 0);
  }

  /** Answers the only question in the prompt window. */
  async answer(words) {
    await (await this.app.other()).click(button(words));
    await this.promptClosed();
  }
}

/** Resolves to whether the call was refused, and its text. */
export function callTool(client, name, args = {}) {
  const call = client
    .callTool({ name, arguments: args }, { timeout: 300_000 })
    .then(({ isError, content }) => ({ refused: isError === true, text: content[0]?.text }));
  // A test that has failed for another reason leaves its calls waiting.
  call.catch(() => {});
  return call;
}
