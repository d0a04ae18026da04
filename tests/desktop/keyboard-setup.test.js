// Setting Toolbooth up by keyboard alone: the first run, the demo, clients, settings, and leaving.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, DIALOG } from "./support/booth.js";
import { Keyboard } from "./support/keyboard.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";

describe("setting up by keyboard", () => {
  const booth = new Booth();
  const read = (file) => fs.readFileSync(file, "utf8");
  const status = async () => JSON.parse(await booth.toolbooth("status", "--json"));
  let app, keys, file, original;

  before(async () => {
    booth.project = booth.path("code/shop");
    file = booth.configure(".cursor/mcp.json", ["files"]);
    booth.configure(".gemini/settings.json", ["twin"], { env: { TWIN: "1" } });
    original = read(file);
    await booth.start();
    ({ app } = booth);
    keys = new Keyboard(booth);
    await keys.raise("Toolbooth");
  });
  after(() => booth.stop());

  async function go(screen) {
    await keys.backTo(screen);
    await keys.press("Return");
    await app.sees(screen, "//h1");
  }

  test("the demo is entered and left", async () => {
    await keys.tabTo("Try the demo");
    await keys.pressLast("Return");
    await app.sees("This is the demo");
    await keys.tabTo("Leave the demo");
    await keys.pressLast("Return");
    await app.sees("Found on this machine");
  });

  test("the first run protects, with a preview and another preset", async () => {
    await keys.use("Preview");
    await accessible(app);
    await keys.tabTo(/^Balanced/);
    await keys.press("Right");
    await keys.use("Protect 2 servers");
    await keys.isOn("Done");
    assert.match(read(file), /"connect"/);
    assert.match(await booth.toolbooth("config"), /preset\s+strict/);
    await accessible(app);
    await keys.press("Return");
    await keys.isOn("Overview");
    await accessible(app);
  });

  test("clients are restored and protected, and the focus stays in their card", async () => {
    await go("Clients");
    await keys.use("Restore");
    await app.sees("Restore 1 server?");
    await accessible(app);
    await keys.press("Escape");
    await keys.isOn("Restore");
    await keys.press("Return");
    await app.sees("Restore 1 server?");
    await keys.use("Restore");
    await keys.isOn("Protect");
    assert.equal(read(file), original);
    await accessible(app);

    await keys.press("Return");
    await app.sees("Protect 1 server?");
    await keys.use("Protect");
    await keys.isOn("Restore");
    assert.match(read(file), /"connect"/);
  });

  test("two servers are merged", async () => {
    await keys.use("Merge…");
    await keys.select("Remove", "twin");
    await keys.select("Keep", "files");
    await accessible(app);
    await keys.use("Merge");
    await keys.isOn("Restore all…");
    assert.doesNotMatch(await booth.toolbooth("server", "list"), /twin/);
  });

  test("a project folder and a file are chosen in the system's dialogs", async () => {
    booth.configure("code/blog/.mcp.json", ["blog"]);
    await keys.backTo("Add project folder");
    await keys.press("Return");
    await booth.choose("Choose a folder", booth.path("code/blog"));
    await app.sees("~/code/blog/.mcp.json");
    await keys.isOn("Add project folder");

    const stray = booth.configure("tools/agent.json", ["stray"]);
    await keys.use("Choose a file…");
    await booth.choose("Choose a file", stray);
    await app.sees("Protect 1 server?");
    await keys.use("Protect");
    await app.sees("~/tools/agent.json", "//section");
    assert.match(read(stray), /"connect"/);
    await keys.isOn("Choose a file…");
  });

  test("settings are changed, and the checks are run", async () => {
    await go("Settings");
    await keys.select("Preset", "Observe");
    await keys.tabTo("Approval time, in seconds");
    await keys.fill("45");
    await keys.press("Return");
    await app.sees("Approval time: 45 seconds");
    assert.match(await booth.toolbooth("config"), /preset\s+observe[^]*approval\.hold\s+45\b/);
    await keys.press("shift+Tab", "Return");
    await app.sees("Approval time: each client's own");
    await keys.isOn("Approval time, in seconds");
    // The first run has turned it on.
    assert.equal((await status()).locked, true);
    await keys.tabTo("Lock");
    await keys.press("space");
    await until("the lock to go", async () => !(await status()).locked);
    await keys.use("Run checks");
    await app.sees("Fine");
    await accessible(app);
  });

  test("without a gateway the theme, the login and Uninstall still work", async () => {
    await keys.use("Stop…");
    await accessible(app);
    await keys.use("Stop");
    await app.sees("The gateway is stopped");
    await keys.isOn("Uninstall…");
    await accessible(app);
    await keys.backTo("Start at login");
    await keys.press("space");
    await until("the login entry", () => fs.existsSync(booth.path(".config/autostart/toolbooth.desktop")));
    await keys.select("Theme", "Dark");
    await app.find('/html[@data-theme="dark"]');
    await assert.rejects(status());

    await keys.use("Uninstall…");
    await app.find(DIALOG);
    await accessible(app);
    await keys.tabTo("Uninstall");
    await keys.pressLast("Return");
    await until("the app to quit", async () => (await booth.windows("Toolbooth")).length === 0);
    assert.equal(read(file), original);
  });
});
