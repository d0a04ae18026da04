// A server whose tools a test chooses, and steps that the tests of a server's screens share.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { callTool } from "./booth.js";
import { ROOT } from "./desktop.js";

export const LISTING_SERVER = path.join(import.meta.dirname, "listing-server.js");

export const define = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
});

export class Listing {
  constructor(booth, name) {
    Object.assign(this, { booth, name, file: booth.path(`${name}.json`) });
  }

  list(tools, serverInfo = { name: "listing", version: "1" }) {
    fs.writeFileSync(this.file, JSON.stringify({ tools, serverInfo }));
    fs.appendFileSync(`${this.file}.calls`, "");
  }

  add(...options) {
    return this.booth.toolbooth(
      "server",
      "add",
      this.name,
      ...options,
      "--",
      process.execPath,
      LISTING_SERVER,
      this.file,
    );
  }

  /** Whether the call ran, by the client's word and by the server's. */
  async runs(client, tool, args) {
    const received = () => fs.statSync(`${this.file}.calls`).size;
    const before = received();
    const { refused } = await callTool(client, tool, args);
    assert.equal(received() > before, !refused);
    return !refused;
  }

  policy() {
    return this.booth.toolbooth("policy", "show", this.name);
  }
}

const mock = (name) => path.join(ROOT, "tests/mocks", name);

/** Runs one of the mock HTTP servers until the test `t` ends, and returns its URL. It writes in the folder `name`. */
export async function serveMock(t, booth, program, name, settings = {}) {
  const folder = path.dirname(booth.write(`${name}/settings.json`, JSON.stringify(settings)));
  const server = spawn(process.execPath, [mock(program), folder], { stdio: ["pipe", "pipe", "ignore"] });
  t.after(() => server.kill());
  return `http://127.0.0.1:${Number(String(await once(server.stdout, "data")))}/mcp`;
}

/** Before the app starts: its browser becomes one that agrees to every sign-in. */
export function useMockBrowser(booth) {
  const script = `#!/bin/sh\nexec "${process.execPath}" "${mock("browser.js")}" "$HOME/visited" "$1"\n`;
  booth.env.BROWSER = booth.write("browser", script);
  fs.chmodSync(booth.env.BROWSER, 0o755);
}

export const tab = (name) => `//*[@role="tab"][starts-with(normalize-space(), "${name}")]`;

/** Picks from the list whose label is `label`. */
export async function select(app, label, option) {
  await app.click(`//button[starts-with(@aria-label, "${label}: ")]`);
  await app.click(`//*[@role="option"][normalize-space()="${option}"]`);
  await app.gone('//*[@role="option"]');
}
