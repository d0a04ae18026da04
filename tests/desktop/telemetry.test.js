// Sending the history to a collector, from Settings.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { Booth } from "./support/booth.js";
import { button, KEYS } from "./support/webdriver.js";

describe("a collector", () => {
  const booth = new Booth();
  const bodies = [];
  const collector = http.createServer(async (request, response) => {
    const [body, known] = [await text(request), request.headers["x-team"] === "maple-harbour"];
    if (known) bodies.push(body);
    response.writeHead(known ? 200 : 401).end("{}");
  });

  before(async () => {
    await once(collector.listen(0, "127.0.0.1"), "listening");
    await booth.start();
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "allow", tools: {} });
    await booth.go("Settings");
  });
  after(async () => {
    await booth.stop();
    collector.close();
  });

  test("it is named, shows how far behind it is and why, catches up, and is stopped", async () => {
    const { app } = booth;
    const [url, field] = [`http://127.0.0.1:${collector.address().port}`, '//input[@name="collector"]'];
    const client = await booth.connect("files", "claude-code");
    await booth.writeFile(client, "merger.txt");
    await client.close();
    await app.sees("The history stays on this machine.");
    await app.click(button("Set up…"));
    await app.fill(field, "nowhere" + KEYS.enter);
    await app.sees("Give the collector's URL");
    await app.fill(field, url + KEYS.enter);
    await app.sees(`The history goes to ${url}. 1 call behind`);
    await app.sees("The history is not being sent. The collector answered HTTP 401");

    await app.click(button("Set header…"));
    await app.fill(field, "X-Team: maple-harbour" + KEYS.enter);
    await app.sees("No call is waiting to be sent.");
    assert.equal(bodies.length, 1);
    assert.match(bodies[0], /tools\/call write_file/);
    assert.doesNotMatch(bodies[0], /merger/);

    await app.click(button("Send arguments too"));
    await app.find(`${button("Send arguments too")}[@aria-checked="true"]`);
    assert.match(await booth.toolbooth("status"), /with arguments and results/);
    await app.click(button("Stop sending"));
    await app.sees("The history stays on this machine.");
    assert.match(await booth.toolbooth("config", "get", "otlp.arguments"), /^off/);
  });

  test("under the lock, the app shows what a command would send or import, but no header's value", async () => {
    const url = `http://127.0.0.1:${collector.address().port}`;
    const file = { toolbooth: 1, policies: [{ name: "files", lines: ['{"version": "1", "mode": "observe", "default": "allow"}'] }] };
    await booth.toolbooth("lock", "on");
    for (const [words, ...shown] of [
      [["config", "set", "otlp.endpoint", url], "send the history to a collector", url],
      [["config", "set", "otlp.headers", "X-Team: maple-harbour"], "otlp.headers", "X-Team"],
      [["import", booth.write("setup.json", JSON.stringify(file)), "--yes"], "import servers", "it only observes"],
    ]) {
      const command = booth.toolbooth(...words);
      const prompt = await booth.app.other();
      for (const text of shown) await prompt.sees(text);
      assert.doesNotMatch(await prompt.run("return document.body.innerText"), /maple-harbour/);
      await booth.answer("Confirm");
      await command;
      await booth.promptClosed();
    }
    const { observing, telemetry } = JSON.parse(await booth.toolbooth("status", "--json"));
    assert.deepEqual([observing, telemetry.headers], [["files"], ["X-Team"]]);
  });
});
