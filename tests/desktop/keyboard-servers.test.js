// A server from adding to removing, by keyboard alone, with axe on each screen and dialog on the way.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, callTool, DIALOG, tool } from "./support/booth.js";
import { Keyboard } from "./support/keyboard.js";
import { define, Listing, LISTING_SERVER, serveMock, useMockBrowser } from "./support/listing.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

describe("servers by keyboard", () => {
  const booth = new Booth();
  const notes = new Listing(booth, "notes");
  const read = define("read_note", "Reads a note.");
  const listed = async (command) =>
    (await booth.toolbooth(command, "list", "--json"))
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const server = async (name) => (await listed("server")).find((one) => one.name === name);
  let app, keys;

  before(async () => {
    useMockBrowser(booth);
    await booth.start();
    ({ app } = booth);
    keys = new Keyboard(booth);
    await keys.raise("Toolbooth");
    notes.list([read]);
  });
  after(() => booth.stop());

  async function openTab(from, name) {
    await keys.backTo(from);
    await keys.moveTo(name, "Right");
  }

  /** What a paste would bring. */
  async function clipboard() {
    await app.run(`window.pasted = undefined;
      addEventListener("paste", ({ clipboardData }) => (window.pasted = clipboardData.getData("text")), { once: true });`);
    await keys.press("ctrl+v");
    return until("the clipboard", () => app.run("return window.pasted"));
  }

  test("a command that fails is added anyway, and mended by an edit", async () => {
    await keys.use("Servers");
    await keys.use("Add server");
    await keys.isOn("Name");
    await keys.press("Escape");
    await keys.isOn("Add server");
    await accessible(app);
    await keys.press("Return");
    await keys.isOn("Name");
    await keys.type("notes\tsh -c 'seq 40 >&2; exit 1'");
    await keys.select("First rules", "Strict");
    await keys.use("Add");
    await app.find(button("Add it anyway"));
    await accessible(app);
    await keys.backTo("Add it anyway");
    await keys.press("Return");
    await keys.use("List them again");
    await app.sees("The server is not working");
    await accessible(app);
    assert.match(await notes.policy(), /Strict/);

    await keys.backTo("Edit server");
    await keys.press("Return");
    await keys.isOn("Command");
    await accessible(app);
    await keys.fill(`'${process.execPath}' '${LISTING_SERVER}' ~/notes.json\n`);
    await app.find(tool("read_note"));
    await keys.isOn("Edit server");
    assert.equal((await server("notes")).tools, 1);
  });

  test("a changed tool is accepted, and the focus does not land on the next Accept", async () => {
    notes.list([read, define("read_diary", "Reads the diary."), define("read_mail", "Reads the mail.")]);
    await keys.backTo("Refresh tools");
    await keys.press("Return");
    await app.sees("2 definitions to review");
    await keys.use("Review");
    await keys.tabTo("Accept");
    await accessible(app);
    await keys.press("Return");
    await keys.isOn("read_mail");
    assert.equal((await server("notes")).unreviewed, 1);
    await keys.use("Accept");
    await keys.isOn("Export as Markdown");
    assert.equal((await server("notes")).unreviewed, 0);
  });

  test("the record is exported", async () => {
    await keys.press("Return");
    await booth.choose("Save as", booth.path("record.md"));
    await app.sees("Saved ~/record.md");
    assert.match(fs.readFileSync(booth.path("record.md"), "utf8"), /^# .*notes[^]*read.?_mail/);
    await keys.isOn("Export as Markdown");
  });

  test("a client's snippet is copied", async () => {
    await openTab("Record", "Connect a client");
    await app.find("//pre");
    await keys.press("Tab");
    await keys.moveTo("Cursor", "Down");
    await keys.use("Copy");
    await app.sees("Copied the snippet");
    await accessible(app);
    assert.deepEqual(JSON.parse(await clipboard()).mcpServers.notes.args.slice(0, 4), [
      "connect",
      "notes",
      "--client",
      "cursor",
    ]);
  });

  test("a token is made, copied, rotated and revoked", async () => {
    async function copyToken() {
      await keys.isOn("New token");
      await keys.use("Copy the token");
      await app.sees("Copied the token");
      return clipboard();
    }
    await openTab("Connect a client", "Proxy URL");
    await keys.use("Add a grant");
    await keys.isOn(/^Client/);
    await accessible(app);
    await keys.type("agent\n");
    const first = await copyToken();
    await accessible(app);
    const [{ url }] = await listed("grant");
    const refuses = async (token) =>
      (await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${token}` } })).status === 401;
    assert.equal(await refuses(first), false);
    await keys.use("Done");
    await keys.isOn("Copy the URL");

    await keys.use("Rotate");
    await keys.isOn("Cancel");
    await keys.use("Rotate");
    const second = await copyToken();
    assert.deepEqual([await refuses(first), await refuses(second)], [true, false]);

    await keys.use("Revoke");
    await keys.isOn("Cancel");
    await keys.use("Revoke");
    await keys.isOn("Add a grant");
    assert.equal(await refuses(second), true);
  });

  test("the log follows the server", async () => {
    await openTab("Proxy URL", "Log");
    await callTool(await booth.connect("notes"), "read_note");
    await app.sees("Ran read_note", '//*[@aria-label="Log"]');
    await keys.press("Tab", "Tab");
    await keys.isOn("Log");
    await accessible(app);
  });

  test("it is disabled, enabled and removed, and a dialog keeps the focus both ways", async () => {
    await keys.backTo("Disable server");
    await keys.press("space");
    await keys.isOn("Enable server");
    assert.equal((await server("notes")).disabled, true);
    await keys.press("space");
    await keys.isOn("Disable server");
    assert.equal((await server("notes")).disabled, false);

    await keys.use("Remove server");
    await keys.isOn("Cancel");
    await accessible(app);
    await keys.press("shift+Tab");
    await keys.isOn("Remove");
    await keys.press("Tab");
    await keys.isOn("Cancel");
    await keys.use("Remove");
    await app.sees("Removed notes");
    assert.equal(await server("notes"), undefined);
  });

  test("a remote server is added from a snippet, and signed in to and out of", async (t) => {
    const url = await serveMock(t, booth, "protected-server.js", "remote");
    await keys.use("Add server");
    await keys.isOn("Name");
    await openTab("Command", "Paste JSON");
    await keys.tabTo(/^Snippet/);
    await keys.type(JSON.stringify({ remote: { url } }));
    await keys.use("Add");
    await app.sees("Needs sign-in");
    await keys.use("Sign in…");
    await keys.isOn(/^Use an app/);
    await accessible(app);
    await keys.use("Sign in");
    await app.find(tool("read"));
    await app.gone(DIALOG);
    assert.match(fs.readFileSync(booth.path("visited"), "utf8"), /^http/);
    assert.equal((await callTool(await booth.connect("remote"), "read")).text, "done");

    await keys.backTo("Sign in or out");
    await keys.press("Return");
    await keys.use("Sign out");
    await keys.isOn("Sign in or out");
    await assert.rejects(booth.toolbooth("server", "refresh", "remote"), /sign|login/i);
  });
});
