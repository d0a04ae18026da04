// The main job, from an empty app: add a server, ask about a tool, answer both ways, and find it in the history.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { Booth, CALLS, DIALOG, FILESYSTEM } from "./support/booth.js";
import { button, KEYS } from "./support/webdriver.js";

describe("from an empty app", () => {
  const booth = new Booth();
  before(() => booth.start());
  after(() => booth.stop());

  const field = (name) => `${DIALOG}//*[@name="${name}"]`;

  test("a call is denied, then allowed, and both are in the history", async () => {
    const { app } = booth;
    await app.click(button("Add by hand"));
    await app.click(button("Add server"));
    await app.type(field("name"), "files");
    await app.type(field("command"), `'${process.execPath}' '${FILESYSTEM}' '${booth.project}'`);
    await app.click(DIALOG + button("Add"));
    await booth.setControl("write_file", "Ask");

    // The client is started as the app's own snippet says.
    await app.click(button("Connect a client"));
    await app.click(button("Cursor"));
    await app.sees("Cursor", "//h2");
    const snippet = JSON.parse((await app.texts("//pre"))[0]).mcpServers.files;
    await app.click(button("Copy"));
    await app.sees("Copied the snippet for Cursor");
    const client = await booth.connect("files", "Cursor", snippet);

    const first = booth.writeFile(client, "note.txt", "first try");
    const prompt = await app.other();
    await prompt.sees("write_file");
    await prompt.sees("first try");
    await booth.answer("Deny");
    assert.equal((await first).refused, true);
    assert.equal(booth.wrote("note.txt"), false);

    const second = booth.writeFile(client, "note.txt", "second try");
    await booth.answer("Allow");
    assert.equal((await second).refused, false);
    assert.equal(fs.readFileSync(path.join(booth.project, "note.txt"), "utf8"), "second try");

    await booth.goToCalls();
    await app.sees("Approved", CALLS);
    const rows = await app.texts(CALLS);
    assert.equal(rows.length, 2);
    assert.match(rows[0], /Approved write_file.*second try/);
    assert.match(rows[1], /Rejected write_file.*first try/);
    await app.click(`(${CALLS})[1]`);
    await app.sees("Successfully wrote", "//section");
    await app.type('//*[@role="listbox"]', KEYS.down);
    await app.sees("Did not run", "//section");

    await app.click(button("Decision: All decisions"));
    await app.click('//*[@role="option"][normalize-space()="Rejected"]');
    await app.gone(`${CALLS}[contains(., "Approved")]`);
    await app.sees("first try", CALLS);
  });

  test("a failed add shows the cause and keeps what was typed", async () => {
    const { app } = booth;
    await booth.go("Servers");
    await app.click(button("Add server"));
    await app.type(field("name"), "missing");
    await app.type(field("command"), "no-such-program --flag" + KEYS.enter);
    await app.sees("no-such-program", `${DIALOG}//*[@role="alert"]`);
    assert.equal(await app.run('return document.querySelector("[name=command]").value'), "no-such-program --flag");
    await app.click(button("Cancel"));
    assert.doesNotMatch(await booth.toolbooth("server", "list"), /missing/);
  });

  test("a pasted snippet adds its server, which can be removed again", async () => {
    const { app } = booth;
    await booth.go("Servers");
    await app.click(button("Add server"));
    await app.click(button("Paste JSON"));
    const pasted = { command: process.execPath, args: [FILESYSTEM, booth.project] };
    await app.type(field("snippet"), JSON.stringify({ mcpServers: { pasted } }));
    await app.click(DIALOG + button("Add"));
    await app.sees("pasted", "//h1");
    await app.click(button("Refresh tools"));
    await app.sees("pasted has");
    await app.click(button("Remove server"));
    await app.click(DIALOG + button("Remove"));
    await app.sees("Removed pasted");
    assert.doesNotMatch(await booth.toolbooth("server", "list"), /pasted/);
  });

  test("a URL is added with its header, which is not shown again", async (t) => {
    const server = createServer(async (request, response) => {
      if (request.headers["x-key"] !== "open-sesame") return response.writeHead(403).end();
      if (request.method !== "POST") return response.writeHead(405).end();
      const { id, method } = await json(request);
      if (id === undefined) return response.writeHead(202).end();
      const result = {
        initialize: {
          protocolVersion: "2025-06-18",
          capabilities: { tools: {} },
          serverInfo: { name: "far", version: "1" },
        },
        "tools/list": { tools: [{ name: "far_away", inputSchema: { type: "object" } }] },
      }[method];
      const reply = result ? { result } : { error: { code: -32601, message: "Unknown method" } };
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());

    const { app } = booth;
    await booth.go("Servers");
    await app.click(button("Add server"));
    await app.click(button("URL"));
    await app.type(field("name"), "remote");
    await app.type(field("url"), `http://127.0.0.1:${server.address().port}/mcp`);
    await app.type(field("headers"), "X-Key: open-sesame");
    await app.click(DIALOG + button("Add"));
    await app.sees("far_away");
    assert.doesNotMatch((await app.texts("//body"))[0], /open-sesame/);
  });
});
