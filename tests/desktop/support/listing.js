// A server whose tools a test chooses, and steps that the tests of a server's screens share.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { callTool } from "./booth.js";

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
  }

  add(...options) {
    fs.writeFileSync(`${this.file}.calls`, "");
    const server = path.join(import.meta.dirname, "listing-server.js");
    return this.booth.toolbooth("server", "add", this.name, ...options, "--", process.execPath, server, this.file);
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

export const tab = (name) => `//*[@role="tab"][starts-with(normalize-space(), "${name}")]`;

/** Picks from the list whose label is `label`. */
export async function select(app, label, option) {
  await app.click(`//button[starts-with(@aria-label, "${label}: ")]`);
  await app.click(`//*[@role="option"][normalize-space()="${option}"]`);
  await app.gone('//*[@role="option"]');
}
