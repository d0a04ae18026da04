// Secrets and sign-ins that the app stores, with a real keychain: open, locked, and unlocked at its own prompt.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, callTool, DIALOG } from "./support/booth.js";
import { Keychain } from "./support/keychain.js";
import { define, Listing, LISTING_SERVER, serveMock, useMockBrowser } from "./support/listing.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

const SECRET = "planted-secret-of-the-user";

describe("the keychain", () => {
  const booth = new Booth();
  const keychain = new Keychain(booth);
  const notes = new Listing(booth, "notes");
  let app;

  const names = async () => (await booth.toolbooth("server", "list", "--json")).match(/(?<=^\{.*?"name":")\w+/gm);
  const filesHolding = (text) => booth.run("sh", "-c", 'grep -rlaF "$0" state; [ $? -lt 2 ]', text);

  async function add(name) {
    const entry = { command: process.execPath, args: [LISTING_SERVER, notes.file], env: { REPLY: SECRET } };
    await booth.go("Servers");
    await app.click(button("Add server"));
    await app.click(DIALOG + button("Paste JSON"));
    await app.type(`${DIALOG}//textarea`, JSON.stringify({ mcpServers: { [name]: entry } }));
    await app.click(`${DIALOG}//button[@type="submit"]`);
  }

  /** The gateway keeps the secrets that it has read, so only a new one asks the keychain. */
  async function restart() {
    await booth.toolbooth("stop");
    await app.click(button("Start"));
    await app.sees("Checking calls");
  }

  before(async () => {
    useMockBrowser(booth);
    await booth.start();
    ({ app } = booth);
    await keychain.start();
    notes.list([define("read_note", "Reads a note.")]);
  });
  after(() => booth.stop());

  test("a pasted secret goes there, and into no file", async () => {
    await add("notes");
    await app.find('//*[@role="group"][@aria-label="read_note"]');
    assert.equal(await keychain.entries(), 1);
    assert.equal(await filesHolding(SECRET), "");
  });

  test("a sign-in is kept there, and outlasts the gateway", async (t) => {
    await booth.toolbooth("server", "add", "remote", "--url", await serveMock(t, booth, "protected-server.js", "mock"));
    await booth.go("remote");
    await app.click(button("Sign in…"));
    await app.click(DIALOG + button("Sign in"));
    await app.find('//*[@role="group"][@aria-label="read"]');
    assert.equal(await keychain.entries(), 2);
    const visited = fs.readFileSync(booth.path("visited"), "utf8");
    await restart();
    assert.equal((await callTool(await booth.connect("remote"), "read")).text, "done");
    assert.equal(fs.readFileSync(booth.path("visited"), "utf8"), visited);
  });

  test("while it is locked, nothing is added and no server starts without its secret, and the app says why", async () => {
    await keychain.lock();
    await restart();
    await add("second");
    await app.sees("Unlock it", DIALOG);
    assert.match(await app.run('return document.querySelector("textarea").value'), /second/);
    await app.click(DIALOG + button("Cancel"));
    assert.deepEqual(await names(), ["notes", "remote"]);
    assert.equal(await filesHolding(SECRET), "");

    await booth.go("notes");
    await app.click(button("Refresh tools"));
    await app.sees("Unlock it");
    await assert.rejects(booth.connect("notes"), /Unlock it/);
    await booth.go("remote");
    assert.deepEqual(await app.texts(button("Sign in…")), []);
  });

  test("unlocking it at its prompt lets the server start with its secret", async () => {
    await keychain.allowPrompts();
    await restart();
    assert.deepEqual(await booth.windows("Unlock.*"), [], "a start alone must not ask");
    await booth.go("notes");
    await app.click(button("Refresh tools"));
    await keychain.answerPrompt();
    await app.sees("notes has 1 tool");
    assert.equal((await callTool(await booth.connect("notes"), "read_note")).text, SECRET);
  });

  test("removing a server empties its entry", async () => {
    await app.click(button("Remove server"));
    await app.click(DIALOG + button("Remove"));
    await until("the entry to go", async () => (await keychain.entries()) === 1);
  });
});
