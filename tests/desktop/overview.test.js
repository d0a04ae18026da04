// Overview: its figures are right, and each opens what it counts.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { Booth, CALLS, callTool } from "./support/booth.js";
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
    const shown = (await app.texts(CALLS)).map((row) => /Allowed|Limited|Denied/.exec(row)?.[0]);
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
    await opens(rows("Limits nearly spent"), ...all);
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
});
