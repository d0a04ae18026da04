// Settings, the lock, and leaving.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, DIALOG } from "./support/booth.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

describe("settings", () => {
  const booth = new Booth();
  const login = booth.path(".config/autostart/toolbooth.desktop");
  const on = (name) => `${button(name)}[@aria-checked="true"]`;
  const shown = (name) => app.run(`return document.querySelector('input[aria-label^="${name}"]').value`);
  let app;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "ask", tools: {} });
    await booth.go("Settings");
  });
  after(() => booth.stop());

  test("a number is saved, a wrong one is refused with its range, and Reset brings the default", async () => {
    const days = '//input[@aria-label="Keep calls for, in days"]';
    await app.fill(days, "30" + KEYS.tab);
    await app.sees("Keep calls for: 30 days");
    await app.fill(days, "soon" + KEYS.tab);
    await app.sees("Give a whole number from 1 to");
    assert.match(await booth.toolbooth("config"), /history\.days\s+30\b/);
    await until("the stored number", async () => (await shown("Keep calls for")) === "30");
    await app.click(button("Reset Keep calls for to 90"));
    await app.sees("Keep calls for: 90 days");
    assert.match(await booth.toolbooth("config"), /history\.days\s+90\b/);
  });

  test("a number that is being typed stays when the stored one changes, until the field is left", async () => {
    const seconds = '//input[@aria-label="Idle time, in seconds"]';
    await app.fill(seconds, "4");
    await booth.toolbooth("config", "set", "proxy.idle", "77");
    await app.find('//button[starts-with(@aria-label, "Reset Idle time")]');
    await app.type(seconds, "5" + KEYS.tab);
    await app.sees("Idle time: 45 seconds");
    await booth.toolbooth("config", "set", "proxy.idle", "78");
    await until("the stored number", async () => (await shown("Idle time")) === "78");
  });

  test("the approval time shows whether it is set, and a call waits as it says", async () => {
    const client = await booth.connect("files", "claude-code");
    async function secondsWaited() {
      const call = booth.writeFile(client, "waits.txt");
      const question = await until("the question", async () => JSON.parse(await booth.toolbooth("approvals", "--json")));
      await booth.toolbooth("approvals", "deny", String(question.id));
      await call;
      await booth.promptClosed();
      return Math.round((new Date(question.expires) - new Date(question.time)) / 10_000) * 10;
    }
    await app.click('//button[starts-with(@aria-label, "Reset Approval time")]');
    await until("an empty field", async () => (await shown("Approval time")) === "");
    assert.ok((await secondsWaited()) > 50);
    await app.fill('//input[starts-with(@aria-label, "Approval time")]', "50" + KEYS.tab);
    await app.find('//button[starts-with(@aria-label, "Reset Approval time")]');
    assert.deepEqual([await shown("Approval time"), await secondsWaited()], ["50", 50]);
    await booth.toolbooth("config", "set", "approval.hold", "300");
    await client.close();
  });

  test("Stop says that a new connection starts the gateway again, and offers the pause that lasts", async () => {
    await booth.setPolicy("files", { default: "allow", tools: {} });
    await app.click(button("Stop…"));
    await app.sees("a client that connects anew starts it", DIALOG);
    await app.click(DIALOG + button("Stop"));
    await app.sees("The gateway is stopped");
    const client = await booth.connect("files");
    assert.equal((await booth.writeFile(client, "after-stop")).refused, false);

    await app.click(button("Stop…"));
    await app.click(DIALOG + button("Pause instead"));
    await app.gone(DIALOG);
    assert.equal((await booth.writeFile(await booth.connect("files"), "after-pause")).refused, true);
    assert.equal(booth.wrote("after-pause"), false);
    await booth.toolbooth("resume");
    await booth.setPolicy("files", { default: "ask", tools: {} });
  });

  test("Start at login writes the entry and removes it, by keyboard", async () => {
    await app.type(button("Start at login"), " ");
    await app.find(on("Start at login"));
    assert.match(fs.readFileSync(login, "utf8"), /^Exec=.*toolbooth-desktop"? --home .*state"? --background$/m);
    await app.type(button("Start at login"), " ");
    await app.gone(on("Start at login"));
    assert.equal(fs.existsSync(login), false);
  });

  test("with the lock on the app can allow and the command line cannot; the prompt takes the theme", async () => {
    await app.click(button("Theme: As the system"));
    await app.click('//*[@role="option"][normalize-space()="Dark"]');
    const client = await booth.connect("files");
    await app.click(button("Lock"));
    await app.find(on("Lock"));
    const call = booth.writeFile(client, "locked.txt");
    const { id } = await until("the question", async () => JSON.parse(await booth.toolbooth("approvals", "--json")));
    await booth.go("Approvals");
    for (const words of [["approvals", "allow", String(id)], ["lock", "off"]]) {
      const refused = assert.rejects(booth.toolbooth(...words), /the lock is on/);
      await app.click('//*[@role="tab"][contains(., "Command")]');
      await app.click(button("Refuse"));
      await refused;
      await app.gone('//*[@role="tab"][contains(., "Command")]');
    }
    await booth.go("Settings");
    assert.equal(booth.wrote("locked.txt"), false);
    await (await app.other()).find('/html[@data-theme="dark"]');
    await booth.answer("Allow");
    assert.equal((await call).refused, false);
    assert.equal(booth.wrote("locked.txt"), true);
    await client.close();
  });

  test("an edit that the lock holds brings a notification and a banner", async () => {
    await until("no notification", async () => (await booth.notifications()) === 0);
    fs.writeFileSync(await booth.toolbooth("policy", "path", "files"), '{"version": "1", "default": "allow"}');
    await app.sees("The lock holds 1 policy edit");
    await app.gone('//*[@role="alert"][contains(., "waits in the app")]');
    await until("the notification", () => booth.notifications());
    await booth.run("dunstctl", "close-all");
    assert.match(await booth.run("dunstctl", "history"), /An edit of files's policy waits for you/);
  });

  test("the gateway is stopped and started", async () => {
    await app.click(button("Stop…"));
    await app.click(DIALOG + button("Stop"));
    await app.sees("The gateway is stopped");
    await assert.rejects(booth.toolbooth("status"));
    await app.click(button("Start"));
    await app.sees("Checking calls");
  });

  test("Uninstall restores the clients, leaves the login and deletes the data, also under the lock", async () => {
    const file = booth.configure(".cursor/mcp.json", ["mine"]);
    const original = fs.readFileSync(file, "utf8");
    await booth.toolbooth("clients", "protect");
    assert.notEqual(fs.readFileSync(file, "utf8"), original);
    await app.click(button("Start at login"));
    await app.find(on("Start at login"));
    await app.click(button("Uninstall…"));
    await app.click(button("Delete my data too"));

    // A file that cannot be restored stops it, and leaves the data and the lock as they were.
    const rewritten = fs.readFileSync(file, "utf8");
    fs.writeFileSync(file, rewritten.slice(0, -5));
    await app.click(DIALOG + button("Uninstall"));
    await app.sees("still in use", DIALOG);
    assert.equal(JSON.parse(await booth.toolbooth("status", "--json")).locked, true);
    fs.writeFileSync(file, rewritten);

    await booth.quitBy(DIALOG + button("Uninstall"));
    assert.deepEqual(fs.existsSync(booth.path("state")) && fs.readdirSync(booth.path("state"), { recursive: true }), false);
    assert.equal(fs.readFileSync(file, "utf8"), original);
    assert.equal(fs.existsSync(login), false);
  });
});
