// From install to a protected client and back, and the demo.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, CALLS, callTool, DIALOG } from "./support/booth.js";
import { Desktop } from "./support/desktop.js";
import { accessible, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS, launch } from "./support/webdriver.js";

describe("the first run", () => {
  const booth = new Booth();
  const read = (file) => fs.readFileSync(file, "utf8");
  let file, original, client;

  before(async () => {
    booth.project = booth.path("code/shop");
    file = booth.configure(".cursor/mcp.json", ["files"]);
    original = read(file);
    await booth.start();
  });
  after(() => booth.stop());

  test("protects a client without typing, and sees its first call", async () => {
    const { app } = booth;
    await app.click(button("Preview"));
    await app.sees("connect", '//*[@data-tone="allow"]');
    assert.equal(read(file), original);
    await app.type('//*[@role="radio"][@aria-checked="true"]', KEYS.right);
    await app.sees("Strict", '//*[@role="radio"][@aria-checked="true"]');
    await app.click(button("Protect 1 server"));
    await app.sees("Waiting for its restart");
    assert.match(read(booth.path(".cursor/hooks.json")), /hook cursor/);

    client = await booth.connect(
      "files",
      "Cursor",
      JSON.parse(read(file)).mcpServers.files,
    );
    await app.sees("Connected, no call yet");
    await client.listTools();
    assert.equal(
      (await callTool(client, "list_directory", { path: booth.project }))
        .refused,
      false,
    );
    await app.sees("First call seen");
    assert.match(await booth.toolbooth("config"), /preset\s+strict/);

    // The lock's box was ticked from the start, so an agent's own command does not get through.
    const unlocking = assert.rejects(
      booth.toolbooth("lock", "off"),
      /refused there/,
    );
    await booth.answer("Refuse");
    await unlocking;
    assert.equal(
      JSON.parse(await booth.toolbooth("status", "--json")).locked,
      true,
    );
    await app.click(button("Done"));
    await app.sees("Overview", "//h1");
  });

  test("Restore puts the file back byte for byte", async () => {
    const { app } = booth;
    await booth.go("Clients");
    await app.click(button("Restore all…"));
    await app.click(DIALOG + button("Restore"));
    await app.sees("Not protected");
    assert.equal(fs.existsSync(booth.path(".cursor/hooks.json")), false);
    assert.equal(read(file), original);
  });

  test("a restored server no longer counts as protected once its client has gone", async () => {
    await client.close();
    await booth.go("Overview");
    await booth.app.find('//main//button[span="Unprotected"][strong="1"]');
    await booth.app.find('//main//button[span="Protected"][strong="0"]');
  });
});

describe("a first run that finds nothing", () => {
  const booth = new Booth();

  before(() => booth.start());
  after(() => booth.stop());

  test("scans again, and leaves the lock and the hooks out if their boxes are cleared", async () => {
    const { app } = booth;
    await app.click(button("Scan again"));
    await app.sees("Found no server to protect");
    booth.configure(".cursor/mcp.json", ["files"]);
    await app.click(button("Scan again"));
    await app.sees("Found 1 server to protect");
    await app.click('//label[contains(., "Turn the lock on")]');
    await app.click('//label[contains(., "with hooks")]');
    await app.click(button("Protect 1 server"));
    await app.sees("Waiting for its restart");
    await booth.toolbooth("config", "set", "preset", "strict");
    assert.equal(fs.existsSync(booth.path(".cursor/hooks.json")), false);
  });
});

describe("a first run from the menu, without the shell's variables", () => {
  const booth = new Booth();

  after(() => booth.stop());

  test("finds a client that the shell's start-up file has moved", async () => {
    booth.env.SHELL = "/bin/sh";
    booth.write(
      ".profile",
      "echo Welcome; export CLAUDE_CONFIG_DIR=$HOME/work",
    );
    booth.configure("work/.claude.json", ["files"]);
    await booth.start();
    await booth.app.sees("~/work/.claude.json");
  });
});

describe("the first opening after servers were added by command", () => {
  const booth = new Booth();

  after(() => booth.stop());

  test("offers the lock, ticked, until the user has chosen", async () => {
    await Desktop.prototype.start.call(booth);
    booth.project = booth.home;
    await booth.addFilesystem();
    const app = await launch(booth);
    await app.sees("Keep agents from answering for you", DIALOG);
    await accessible(app);
    await app.click(DIALOG + button("Save"));
    await app.gone(DIALOG);
    assert.equal(
      JSON.parse(await booth.toolbooth("status", "--json")).locked,
      true,
    );
  });
});

describe("the demo", () => {
  const booth = new Booth();
  const scratch = () =>
    fs
      .readdirSync(booth.home)
      .filter((name) => name.startsWith("toolbooth-demo-"));
  const cleaned = () =>
    until("the demo's folder to go", () => scratch().length === 0);

  async function start() {
    await booth.go("Settings");
    await booth.app.click(button("Try the demo"));
    await booth.app.sees("This is the demo");
    assert.equal(scratch().length, 1);
  }

  before(() => booth.start());
  after(() => booth.stop());

  test("fills the screens, asks for real, and leaves nothing", async () => {
    const { app } = booth;
    await start();
    await app.sees("Limited", CALLS);
    await (await app.other()).sees("Delete the failing check.");
    await booth.answer("Allow");
    await app.sees("Approved", CALLS);
    assert.equal(
      fs.readFileSync(booth.path(scratch()[0], "notes/plan.txt"), "utf8"),
      "Delete the failing check.",
    );
    await app.click(button("Leave the demo"));
    await app.sees("No MCP servers found yet");
    await shows(app);
    await cleaned();
    assert.equal(await booth.toolbooth("history", "--json"), "");
    assert.equal(await booth.toolbooth("server", "list", "--json"), "");
  });

  test("makes way for a real question", async () => {
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "ask", tools: {} });
    const client = await booth.connect("files");
    await start();
    const call = booth.writeFile(client, "real.txt");
    await booth.app.sees("Checking calls");
    await cleaned();
    await (await booth.app.other()).sees("real.txt");
    await booth.answer("Allow");
    assert.equal((await call).refused, false);
  });

  test("starts once however often it is asked for", async () => {
    const { app } = booth;
    await app.run(
      'for (let i = 0; i < 3; i++) window.__TAURI_INTERNALS__.invoke("start_demo");',
    );
    await app.sees("This is the demo");
    assert.equal(scratch().length, 1);
    await app.click(button("Leave the demo"));
    await app.sees("Checking calls");
    await cleaned();
  });

  test("leaves nothing when the app is killed", async () => {
    await start();
    const [window] = await booth.windows("Toolbooth");
    process.kill(
      Number(await booth.run("xdotool", "getwindowpid", window)),
      "SIGKILL",
    );
    await cleaned();
  });
});
