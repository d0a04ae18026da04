// The app as a citizen of the desktop, and when the gateway comes and goes.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Booth, CALLS, PROMPT } from "./support/booth.js";
import { binary, Desktop } from "./support/desktop.js";
import { findTray } from "./support/tray.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

const status = async (desktop) => JSON.parse(await desktop.toolbooth("status", "--json"));
const windows = (desktop, title, count) =>
  until(`${count} × ${title}`, async () => (await desktop.windows(title)).length === count);

describe("the app and the gateway", () => {
  const booth = new Booth();
  let app, client;

  before(async () => {
    await booth.start();
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "allow", tools: {} });
    ({ app } = booth);
    client = await booth.connect("files");
  });
  after(() => booth.stop());

  test("Pause refuses calls until Resume", async () => {
    await app.click(button("Pause all"));
    await app.sees("Every call is refused");
    assert.equal((await booth.writeFile(client, "paused")).refused, true);
    assert.equal(booth.wrote("paused"), false);
    await app.click(`//main${button("Resume")}`);
    await app.sees("Checking calls");
    assert.equal((await booth.writeFile(client, "resumed")).refused, false);
  });

  test("the tray shows the state, and pauses", async () => {
    const tray = await findTray(booth);
    await tray.shows("Checking every call");
    await tray.click("Pause everything");
    await tray.shows("Paused");
    assert.equal((await booth.writeFile(client, "from-tray")).refused, true);
    await tray.click("Resume");
    await app.sees("Checking calls");
  });

  test("Away refuses a question at once, from the window and from the tray", async () => {
    await booth.setPolicy("files", { default: "ask", tools: {} });
    const tray = await findTray(booth);
    await tray.click("Away: refuse");
    await app.sees("You are away");
    assert.equal((await booth.writeFile(client, "away")).refused, true);
    assert.equal(booth.wrote("away"), false);
    await app.click(`//aside${button("I am back")}`);
    await tray.shows("Checking every call");
    await app.sees("Welcome back");
    await booth.setPolicy("files", { default: "allow", tools: {} });
  });

  test("a client, a server or a connection is paused alone", async () => {
    const other = await booth.connect("files", "Zed");
    const cases = [
      ["Zed", "from Zed", false],
      ["files", "to files", true],
      ["Zed on files, in ~/code/shop", "on one connection", false],
    ];
    for (const [name, banner, both] of cases) {
      await app.click(button("Pause some calls"));
      await app.click(button(`Pause ${name}`));
      await app.click(button("Done"));
      await app.sees(`Every call ${banner} is refused`);
      assert.equal((await booth.writeFile(other, "narrow")).refused, true);
      assert.equal(booth.wrote("narrow"), false);
      assert.equal((await booth.writeFile(client, "beside")).refused, both);
      await app.click(`//main${button("Resume")}`);
      await app.gone(`//main${button("Resume")}`);
    }
    assert.equal((await booth.writeFile(other, "narrow")).refused, false);
    await other.close();
  });

  test("the history pages back to the first call", async () => {
    for (let number = 1; number <= 230; number++) await booth.writeFile(client, "paged", `call ${number}.`);
    await booth.goToCalls();
    await app.sees("call 230.", CALLS);
    await until("the oldest call", async () => {
      await app.run('document.querySelector("[role=listbox]").scrollTop += 100000');
      return (await app.texts(CALLS)).some((row) => row.includes("call 1."));
    });
    await booth.writeFile(client, "paged", "the newest");
    await app.click(button("New calls"));
    await app.sees("the newest", CALLS);
  });

  test("a gateway that is killed is started again, and the screens stay live", async () => {
    await client.close();
    await booth.goToCalls();
    const { pid } = await status(booth);
    process.kill(pid, "SIGKILL");
    await until("a new gateway", async () => (await status(booth)).pid !== pid);
    await booth.writeFile(await booth.connect("files"), "restarted");
    await app.sees("restarted", CALLS);
  });

  test("Resume after Pause all, here and in the tray, leaves the pauses that were set before", async () => {
    const tray = await findTray(booth);
    const client = await booth.connect("files");
    await booth.toolbooth("pause", "--server", "files");
    for (const resume of [() => app.click(`//aside${button("Resume")}`), () => tray.click("Resume")]) {
      await app.click(button("Pause all"));
      await app.sees("1 narrower pause will stay");
      await resume();
      await app.sees("Partly paused");
      assert.equal((await booth.writeFile(client, "still-paused")).refused, true);
    }
    assert.equal(booth.wrote("still-paused"), false);
    await booth.toolbooth("pause");
    await booth.toolbooth("resume");
    assert.equal((await booth.writeFile(client, "still-paused")).refused, false);
  });

  test("a stop stands until the user presses Start", async () => {
    await booth.toolbooth("stop");
    await app.sees("The gateway is stopped");
    await sleep(2500);
    await assert.rejects(status(booth));
    await app.click(button("Start"));
    await app.sees("Checking calls");
    await status(booth);
  });

  test("a gateway that somebody else starts is found", async () => {
    await booth.toolbooth("stop");
    await app.sees("The gateway is stopped");
    await booth.toolbooth("server", "list");
    await app.sees("Checking calls");
  });

  test("without its window the app still asks, and a second launch opens the first where it was", async () => {
    await booth.setPolicy("files", { default: "ask", tools: {} });
    const [main] = await booth.windows("Toolbooth");
    await booth.run("xdotool", "windowsize", "--sync", main, "1010", "650", "windowmove", "--sync", main, "70", "90");
    const place = async (window) => (await booth.run("xdotool", "getwindowgeometry", window)).replace(/.*\n/, "");
    await until("the new size", async () => (await app.run("return innerWidth")) === 1010);
    const before = await place(main);
    await booth.close(main);
    await windows(booth, "Toolbooth", 0);
    booth.writeFile(await booth.connect("files"), "windowless");
    await windows(booth, PROMPT, 1);
    await (await findTray(booth)).shows("1 call is waiting");
    await booth.run(binary("toolbooth-desktop"));
    await until(`the window at ${before}`, async () => (await place((await booth.windows("Toolbooth"))[0])) === before);
  });
});

describe("starting and quitting", () => {
  test("the tray opens the window and a closed prompt, starts a stopped gateway, and quits", async (t) => {
    const booth = new Booth();
    t.after(() => booth.stop());
    await booth.start();
    const tray = await findTray(booth);
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "ask", tools: {} });
    const call = booth.writeFile(await booth.connect("files"), "asked");
    for (const [title, item] of [
      [PROMPT, "1 call is waiting"],
      ["Toolbooth", "Open Toolbooth"],
    ]) {
      await windows(booth, title, 1);
      await booth.close((await booth.windows(title))[0]);
      await windows(booth, title, 0);
      await tray.click(item);
      await windows(booth, title, 1);
    }
    await booth.toolbooth("stop");
    await Promise.allSettled([call]);
    assert.equal(booth.wrote("asked"), false);
    await tray.click("Start the gateway");
    await tray.shows("Checking every call");
    const { pid } = await status(booth);
    // The app may have gone before it replies.
    await tray.click("Quit").catch(() => {});
    await windows(booth, "Toolbooth", 0);
    assert.equal((await status(booth)).pid, pid);
  });

  test("--background starts the gateway and no window", async (t) => {
    const desktop = new Desktop();
    t.after(() => desktop.stop());
    await desktop.start();
    desktop.spawn(binary("toolbooth-desktop"), ["--background"]);
    await until("the gateway", () => status(desktop));
    await desktop.run(binary("toolbooth-desktop"), "--background");
    await sleep(1000);
    assert.deepEqual(await desktop.windows("Toolbooth"), []);
    await desktop.run(binary("toolbooth-desktop"));
    await windows(desktop, "Toolbooth", 1);
  });

  test("an exit keeps its status, and frees nothing that another thread may still use", async (t) => {
    const desktop = new Desktop();
    t.after(() => desktop.stop());
    await desktop.start();
    desktop.spawn(binary("toolbooth-desktop"), []);
    await windows(desktop, "Toolbooth", 1);
    // The loader names each library whose constructors or destructors it calls.
    const calls = await desktop.run("sh", "-c", 'LD_DEBUG=libs "$0" 2>&1', binary("toolbooth-desktop"));
    assert.deepEqual(calls.match(/calling \w+(?=: \S*libX11\.so)/g), ["calling init"]);
    await assert.rejects(desktop.run(binary("toolbooth-desktop"), "--unknown"), { code: 2 });
  });

  test("with no window open WebKit has no process left, and the next one starts them again", async (t) => {
    const desktop = new Desktop();
    t.after(() => desktop.stop());
    await desktop.start();
    const { pid } = desktop.spawn(binary("toolbooth-desktop"), []);
    const webkit = async () =>
      (await desktop.run("ps", "-o", "comm=", "--ppid", String(pid))).match(/WebKit\w+/g) ?? [];
    for (let round = 0; round < 2; round++) {
      await windows(desktop, "Toolbooth", 1);
      await until("both of WebKit's processes", async () => new Set(await webkit()).size === 2);
      const [main] = await desktop.windows("Toolbooth");
      await desktop.close(main);
      await until("them to end", async () => (await webkit()).length === 0);
      await desktop.run(binary("toolbooth-desktop"));
    }
  });

  test("a gateway that could not start is tried again, and Uninstall works without one", async (t) => {
    const booth = new Booth();
    t.after(() => booth.stop());
    await booth.start();
    const file = booth.configure(".cursor/mcp.json", ["mine"]);
    const original = fs.readFileSync(file, "utf8");
    await booth.toolbooth("clients", "protect");
    const database = booth.path("state/toolbooth.db");
    const fail = async () => {
      await booth.toolbooth("stop");
      await booth.app.sees("The gateway is stopped");
      const sound = fs.readFileSync(database);
      // Byte 63 is the schema's version.
      fs.writeFileSync(database, Buffer.from(sound).fill(99, 63, 64));
      await booth.app.click(button("Start"));
      await booth.app.sees("written by a newer Toolbooth");
      return sound;
    };
    fs.writeFileSync(database, await fail());
    await booth.app.sees("Checking calls");

    await fail();
    await booth.go("Settings");
    await booth.app.click(button("Uninstall…"));
    await booth.app.click(button("Delete my data too"));
    await booth.quitBy(`//*[@role="dialog"]${button("Uninstall")}`);
    assert.equal(fs.existsSync(booth.path("state")), false);
    assert.equal(fs.readFileSync(file, "utf8"), original);
  });

  test("Quit leaves enforcement on, and the gateway opens the app for a question", async (t) => {
    const booth = new Booth();
    t.after(() => booth.stop());
    await booth.start();
    const { pid } = await status(booth);
    await booth.app.click(button("Quit Toolbooth"));
    await booth.app.sees("Enforcement goes on");
    await booth.app.run('setTimeout(() => document.querySelector("[role=dialog] .primary").click(), 200)');
    await windows(booth, "Toolbooth", 0);
    assert.equal((await status(booth)).pid, pid);

    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "ask", tools: {} });
    await until("the notification of the quit", () => booth.notifications());
    await booth.run("dunstctl", "close-all");
    const call = booth.writeFile(await booth.connect("files"), "summoned");
    await windows(booth, PROMPT, 1);
    assert.deepEqual(await booth.windows("Toolbooth"), []);
    await until("the notification", () => booth.notifications());
    // It takes no answer in its first half second.
    await sleep(1000);
    await booth.pressNotification("Deny");
    assert.equal((await call).refused, true);
    assert.equal(booth.wrote("summoned"), false);
  });
});
