// Overview: its figures are right, and each opens what it counts.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { Booth, CALLS, callTool, FILESYSTEM } from "./support/booth.js";
import { markup, shows } from "./support/screens.js";
import { button, KEYS } from "./support/webdriver.js";

const figure = (label, number) => `//main//button[span[normalize-space()="${label}"]][strong="${number}"]`;
const rows = (title) => `//section[@aria-label="${title}"]//button`;

describe("the overview", () => {
  const booth = new Booth();
  let app;

  before(async () => {
    booth.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { [markup("direct")]: { command: "true" } } }));
    await booth.start();
    ({ app } = booth);
    const [server, tool] = [markup("server"), markup("tool") + "\u202e"];
    const script = path.join(import.meta.dirname, "support/markup-server.js");
    await booth.toolbooth("server", "add", server, "--", process.execPath, script);
    // Its hidden characters are findings, which keep its tool from clients until they are accepted.
    await booth.toolbooth("server", "accept", server, "--yes");
    const tools = { [tool]: { rate_limit: { max: 3, window: 3600, scope: "grant" } }, wipe: { action: "deny" } };
    await booth.setPolicy(server, { default: "allow", tools });
    const client = await booth.connect(server, markup("client"));
    for (let round = 0; round < 5; round++) await callTool(client, tool, { round });
    await callTool(client, "wipe");
  });
  beforeEach(() => booth.go("Overview"));
  after(() => booth.stop());

  async function opens(xpath, ...decisions) {
    await booth.go("Overview");
    await app.type(xpath, KEYS.enter);
    await app.find(CALLS);
    const shown = (await app.texts(CALLS)).map((row) => /Allowed|Limited|Denied|Observed|Rejected/.exec(row)?.[0]);
    assert.deepEqual(shown, decisions);
  }

  test("it counts servers and calls, and markup in it stays text", async () => {
    await app.find(figure("Protected", 1));
    await app.find(figure("Unprotected", 1));
    await app.find(figure("Waiting for you", 0));
    await app.sees("3 of 3 per hour", rows("Limits nearly spent"));
    await app.find('//*[@role="img"][@aria-label="A chart of 6 calls over time"]//canvas');
    await shows(app, "direct", "server", "client", "tool");
  });

  test("each figure opens its calls", async () => {
    const all = ["Limited", "Limited", "Allowed", "Allowed", "Allowed"];
    await opens(figure("Stopped", 3), "Denied", "Limited", "Limited");
    await opens(figure("Allowed", 3), "Allowed", "Allowed", "Allowed");
    await opens(rows("Busiest tools"), ...all);
    await opens(rows("Limits nearly spent"), "Allowed", "Allowed", "Allowed");
    await opens(rows("Recent refusals"), "Denied", "Limited", "Limited");
    await app.sees("/tools/wipe/action");
  });

  test("a bar of the chart opens its calls", async () => {
    await app.find("//canvas");
    // The calls are in the last of 24 bars, or in the one before if the hour has just turned.
    const clicked = await app.run(`
      const over = document.querySelector(".u-over");
      const { left, top, width } = over.getBoundingClientRect();
      for (const bar of [23.5, 22.5]) {
        const at = { bubbles: true, clientX: left + (width * bar) / 24, clientY: top + 20 };
        for (const type of ["mouseenter", "mousemove"]) over.dispatchEvent(new MouseEvent(type, at));
        await new Promise((resume) => setTimeout(resume, 100));
        if (!document.querySelector(".tip").textContent.includes("Denied")) continue;
        for (const type of ["mousedown", "mouseup", "click"]) over.dispatchEvent(new MouseEvent(type, at));
        return true;
      }`);
    assert.equal(clicked, true);
    await app.sees("Denied wipe", CALLS);
    await app.gone(button("Time: Any time"));
  });

  test("the chart is also a table, whose numbers open their calls", async () => {
    await app.click(button("Show as a table"));
    await app.find("//table");
    await shows(app);
    await app.click("//tbody/tr/td[4]/button");
    await app.sees("Denied wipe", CALLS);
    assert.equal((await app.texts(CALLS)).length, 1);
  });

  test("a call that waits is not yet stopped", async () => {
    await booth.setPolicy(markup("server"), { default: "ask", tools: {} });
    const call = callTool(await booth.connect(markup("server")), "wipe");
    await app.find(figure("Waiting for you", 1));
    await opens(figure("Stopped", 3), "Denied", "Limited", "Limited");
    await booth.go("Overview");
    await app.find(figure("Stopped", 3));
    await booth.answer("Deny");
    await call;
    await app.find(figure("Stopped", 4));
  });

  test("a call that was only observed is counted and listed as one that ran", async () => {
    await booth.setPolicy(markup("server"), { default: "deny", mode: "observe", tools: {} });
    assert.equal((await callTool(await booth.connect(markup("server")), "wipe")).refused, false);
    await app.sees("Only observed: ");
    await opens(figure("Observed", 1), "Observed");
    await app.sees("Would be denied", CALLS);
    await opens(figure("Denied", 1), "Denied");
    await opens(figure("Stopped", 4), "Rejected", "Denied", "Limited", "Limited");
    await booth.go("Overview");
    await app.find(figure("Observed", 1));
    await shows(app, "server");
  });

  test("a question that stays open for a late answer still waits", async () => {
    await booth.setPolicy(markup("server"), { default: "ask", tools: {} });
    await booth.toolbooth("config", "set", "approval.hold", "1");
    assert.equal((await callTool(await booth.connect(markup("server")), "wipe")).refused, true);
    await app.find(figure("Unanswered", 1));
    await app.click(figure("Waiting for you", 1));
    await app.sees("The call has stopped waiting");
    const { id } = JSON.parse(await booth.toolbooth("approvals", "list", "--json"));
    await booth.toolbooth("approvals", "deny", String(id));
    await booth.go("Overview");
    await app.find(figure("Waiting for you", 0));
  });

  test("a server is no longer protected once its entry is restored, whatever the entry's name", async () => {
    // Another server has the entry's name, so the entry's own gets a different one.
    await booth.toolbooth("server", "add", "files", "--", process.execPath, FILESYSTEM, booth.path("code"));
    const file = booth.configure("tools/agent.json", ["files"]);
    await booth.toolbooth("clients", "protect", "--file", file);
    assert.match(fs.readFileSync(file, "utf8"), /"connect",\s*"files[^"]+"/);
    await app.find(figure("Protected", 3));
    await booth.toolbooth("clients", "restore", "--file", file);
    await app.find(figure("Protected", 2));
  });
});
