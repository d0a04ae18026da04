// The Approvals screen: late answers, passes, the digest and edits that the lock holds.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { Booth, CALLS, callTool, DIALOG } from "./support/booth.js";
import { accessible, markup, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

const PASSES = '//*[@aria-label="Passes"]/li';
const tab = (name) => `//*[@role="tab"][starts-with(normalize-space(), "${name}")]`;

describe("approvals", () => {
  const booth = new Booth({ dark: true });
  const server = markup("server");
  let app, client;

  before(async () => {
    await booth.start();
    await booth.addFilesystem(server);
    await booth.setPolicy(server, { default: "allow", tools: { write_file: { action: "ask" } } });
    ({ app } = booth);
    client = await booth.connect(server, markup("client"));
    await booth.go("Approvals");
  });
  after(() => booth.stop());

  test("a late yes serves one retry", async () => {
    await booth.toolbooth("config", "set", "approval.hold", "1");
    assert.equal((await booth.writeFile(client, "late")).refused, true);
    await app.sees("The call has stopped waiting");
    await booth.promptClosed();
    await app.find(`${button("Allow")}[@aria-disabled="false"]`);
    await shows(app, "server", "client");
    await app.type(button("Allow"), " ");
    await app.sees("Nothing is waiting");
    assert.equal(booth.wrote("late"), false);

    assert.equal((await booth.writeFile(client, "late")).refused, false);
    fs.rmSync(path.join(booth.project, "late"));
    assert.equal((await booth.writeFile(client, "late")).refused, true);
    assert.equal(booth.wrote("late"), false);
    await app.sees("The call has stopped waiting");
    await booth.promptClosed();
    await booth.toolbooth("config", "set", "approval.hold", "300");
  });

  test("a pass given beforehand works while away, until it is revoked, and the digest tells the rest", async () => {
    await app.type(button("Give a pass"), KEYS.enter);
    await app.find(DIALOG + button("Tool: write_file"));
    await app.click(DIALOG + button("Add a condition"));
    await app.sees("is inside", DIALOG);
    await shows(app, "server", "client");
    await app.click(button("Give the pass"));
    await app.sees("path is inside the project", PASSES);
    assert.match((await app.texts(PASSES))[0], /(59|60) min left/);
    await app.gone(DIALOG);
    await shows(app, "server", "client");

    await booth.toolbooth("away");
    assert.equal((await booth.writeFile(client, "passed")).refused, false);
    assert.equal((await callTool(client, "write_file", { path: booth.path("outside"), content: "" })).refused, true);
    await app.type(button("Revoke"), " ");
    await app.sees("No passes");
    assert.equal((await booth.writeFile(client, "revoked")).refused, true);
    assert.equal(booth.wrote("revoked"), false);

    await app.click(button("I am back"));
    await app.click(tab("While you were away"));
    await app.find(button("Dismiss digest"));
    await app.sees("1 call ran, and 2 were stopped");
    await shows(app, "server", "client");
    await app.click('//*[@aria-label="Stopped while you were away"]//button');
    await app.sees("outside", CALLS);
    assert.equal((await app.texts(CALLS)).length, 2);
    await booth.go("Approvals");
    await app.click(button("Dismiss digest"));
    await app.gone(tab("While you were away"));
  });

  test("the digest has the call that was waiting, and outlasts a second Away", async () => {
    const waiting = booth.writeFile(client, "was-waiting");
    await app.other();
    for (const during of [() => waiting, () => booth.writeFile(client, "second-time")]) {
      await app.click(button("Away"));
      await app.sees("You are away");
      assert.equal((await during()).refused, true);
      await app.click(`//aside${button("I am back")}`);
      await app.find(button("Away"));
    }
    for (const [index, file] of ["second-time", "was-waiting"].entries()) {
      await booth.go("Approvals");
      await app.click(tab("While you were away"));
      await app.find(button("Dismiss all"));
      assert.deepEqual(await app.texts("//main//h2"), Array(2).fill("0 calls ran, and 1 was stopped"));
      await app.click(`(//*[@aria-label="Stopped while you were away"])[${index + 1}]//button`);
      await app.sees(file, CALLS);
      assert.equal((await app.texts(CALLS)).length, 1);
    }
    await booth.go("Approvals");
    await app.click(button("Dismiss all"));
  });

  test("a double click on Revoke revokes one pass", async () => {
    for (const name of ["first", "second"]) {
      await booth.toolbooth("passes", "add", server, "write_file", "--client", name, "--project", booth.project);
    }
    await app.click(tab("Passes"));
    await until("both passes", async () => (await app.texts(PASSES)).length === 2);
    const place = await app.run(
      `const box = document.querySelector('[aria-label="Passes"] button').getBoundingClientRect();
      return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round).map(String);`,
    );
    const [window] = await booth.windows("Toolbooth");
    await booth.run("xdotool", "mousemove", "--window", window, ...place, "click", "--repeat", "2", "--delay", "300", "1");
    await app.sees("Revoked the pass");
    assert.equal(JSON.parse(await booth.toolbooth("passes", "--json")).client, "second");
    assert.equal((await booth.writeFile(await booth.connect(server, "second"), "by-pass")).refused, false);
    await app.click(tab("Questions"));
  });

  test("an edit that the lock holds counts only once it is accepted", async () => {
    await booth.setPolicy(server, { default: "deny", tools: {} });
    await booth.toolbooth("lock", "on");
    const file = await booth.toolbooth("policy", "path", server);
    const [strict, loose] = [
      fs.readFileSync(file, "utf8"),
      JSON.stringify({ version: "1", default: "deny", tools: { write_file: {}, [markup("tool")]: {} } }, null, 2),
    ];
    async function edit() {
      fs.writeFileSync(file, loose);
      await app.click('//*[@role="tab"][contains(., "Held edit")]');
      await app.sees('"write_file": {}', '//*[@aria-label="The edit"]//*[@data-tone="allow"]');
      assert.equal((await booth.writeFile(client, "held").catch(() => ({ refused: true }))).refused, true);
      assert.equal(booth.wrote("held"), false);
    }

    await edit();
    await app.click(button("Discard"));
    await app.gone('//*[@aria-label="Held edit"]');
    assert.equal(fs.readFileSync(file, "utf8"), strict);

    await edit();
    await app.find(`${button("Accept")}[@aria-disabled="false"]`);
    await shows(app, "server", "tool");
    await accessible(app);
    await app.type(button("Accept"), KEYS.enter);
    await app.sees("Press Space to accept");
    await app.type(button("Accept"), " ");
    await app.sees("The edit is in force");
    assert.equal((await booth.writeFile(client, "held")).refused, false);
  });
});
