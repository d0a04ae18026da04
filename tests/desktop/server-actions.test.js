// What adding, editing, removing and checking a server report, beside what a real call then does.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Booth, callTool, DIALOG, tool } from "./support/booth.js";
import { define, Listing, LISTING_SERVER, select, serveMock, tab } from "./support/listing.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

describe("actions on a server", () => {
  const booth = new Booth();
  const [old, next] = [new Listing(booth, "old"), new Listing(booth, "next")];
  const entry = () => JSON.parse(fs.readFileSync(booth.path(".cursor/mcp.json"), "utf8")).mcpServers.notes;
  const line = ({ file }) => `'${process.execPath}' '${LISTING_SERVER}' '${file}'`;
  const names = async () => (await booth.toolbooth("server", "list", "--json")).match(/(?<="name":")[^"]+/g) ?? [];
  let app;

  before(async () => {
    booth.env.BROWSER = "true";
    await booth.start();
    ({ app } = booth);
    for (const listing of [old, next]) {
      listing.list([define("read_note", "Reads a note."), define("read_diary", "Reads the diary.")]);
    }
  });
  after(() => booth.stop());

  async function startAdding(way) {
    await booth.go("Servers");
    await app.click(button("Add server"));
    await app.click(DIALOG + tab(way));
  }

  test("an edit previews its client's entry, which then runs the new command", async () => {
    const notes = {
      command: process.execPath,
      args: [LISTING_SERVER, old.file],
      env: { REPLY: "from-the-entry" },
    };
    booth.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { notes } }, null, 2));
    await booth.toolbooth("clients", "protect");
    await booth.go("notes");
    await app.click(button("Edit server"));
    await app.fill('//input[@name="target"]', line(next));
    await app.click(DIALOG + button("Save"));
    await app.sees("These entries launch it", DIALOG);
    await accessible(app);
    assert.ok(entry().args.includes(old.file));
    await app.click(DIALOG + button("Save and change the entries"));
    await app.sees("Saved notes. Restart Cursor");
    await app.gone(DIALOG);
    assert.equal(await next.runs(await booth.connect("notes", "Cursor", entry()), "read_note", {}), true);
  });

  test("the snippet and the proxy URL start it with its entry's variables", async () => {
    await app.click(tab("Connect a client"));
    await app.sees("gets its variables (REPLY) from its entry");
    assert.equal((await callTool(await booth.connect("notes"), "read_note")).text, "from-the-entry");
    const { url, token } = JSON.parse(await booth.toolbooth("grant", "add", "notes", "--client", "web", "--json"));
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    assert.equal((await callTool(client, "read_note").finally(() => client.close())).text, "from-the-entry");
  });

  test("the list names observe mode, under which a denied tool runs", async () => {
    await booth.setPolicy("notes", {
      default: "allow",
      mode: "observe",
      tools: { read_diary: { action: "deny" } },
    });
    await booth.go("Servers");
    await app.sees("Only observing", "//main//li");
    await accessible(app);
    assert.equal(await next.runs(await booth.connect("notes"), "read_diary", {}), true);
  });

  test("a removal previews and takes out the entry, and the server comes back with its denial", async () => {
    await booth.go("notes");
    await app.click(button("Remove server"));
    await app.sees("~/.cursor/mcp.json", DIALOG);
    await accessible(app);
    await app.click(DIALOG + button("Remove"));
    await app.sees("Removed notes. Restart Cursor");
    assert.equal(entry(), undefined);

    await startAdding("Command");
    await app.type('//input[@name="name"]', "again");
    await app.type('//input[@name="command"]', line(next));
    await app.click(DIALOG + button("Add"));
    await app.sees("those of the removed server notes", "//main");
    await accessible(app);
    const client = await booth.connect("again");
    assert.deepEqual(
      [await next.runs(client, "read_note", {}), await next.runs(client, "read_diary", {})],
      [true, false],
    );
  });

  test("Cancel, while a server is being tried, adds nothing", async () => {
    const wait = `echo $$ > ~/pid; until [ -e ~/go ]; do sleep 0.1; done; exec ${line(old)}\n`;
    await startAdding("Command");
    await app.type('//input[@name="name"]', "slow");
    await app.type('//input[@name="command"]', `sh ${booth.write("slow.sh", wait)}`);
    await app.click(DIALOG + button("Add"));
    const pid = await until("the server to start", () => Number(fs.readFileSync(booth.path("pid"), "utf8")));
    await app.click(DIALOG + button("Cancel"));
    await app.gone(DIALOG);
    await until("the server to end", async () =>
      /^Z|^$/.test(await booth.run("ps", "-o", "stat=", `${pid}`).catch(() => "")),
    );
    booth.write("go", "");
    assert.deepEqual(await names(), ["again"]);
  });

  test("a pasted snippet keeps its folder, and is asked for what its client would fill in", async () => {
    const listing = new Listing(booth, "code/pasted");
    listing.list([define("read_note", "Reads a note.")]);
    const command = `${process.execPath} ${LISTING_SERVER} pasted.json`;
    const pasted = { command, cwd: "~/code", env: { REPLY: "${input:reply}" } };
    await startAdding("Paste JSON");
    await app.type("//textarea", JSON.stringify({ servers: { pasted } }));
    await app.click(DIALOG + button("Add"));
    await app.sees("Value for ${input:reply}", DIALOG);
    await accessible(app);
    await app.type('//input[@name="blank"]', "typed-in");
    await app.click(DIALOG + button("Add"));
    await app.sees("Added pasted. No keychain was found");
    await app.find(tool("read_note"));
    assert.equal((await callTool(await booth.connect("pasted"), "read_note")).text, "typed-in");
  });

  test("of a snippet's servers, none is added unless all start", async () => {
    const good = {
      command: process.execPath,
      args: [LISTING_SERVER, old.file],
    };
    await startAdding("Paste JSON");
    await app.type("//textarea", JSON.stringify({ good, bad: { command: "false" } }));
    await app.click(DIALOG + button("Add"));
    await app.sees("bad was not added", DIALOG);
    await app.click(DIALOG + button("Cancel"));
    assert.deepEqual(await names(), ["again", "pasted"]);
  });

  test("protecting says where a secret went, and an entry whose server is gone is not shown as protected", async (t) => {
    const url = await serveMock(t, booth, "remote-server.js", "web");
    const mcpServers = {
      notes: { url, headers: { "X-Api-Key": "planted-key-1234" } },
    };
    booth.write(".cursor/mcp.json", JSON.stringify({ mcpServers }, null, 2));
    await booth.go("Clients");
    await app.click(button("Protect notes"));
    await app.click(DIALOG + button("Protect"));
    await app.sees("No keychain was found", DIALOG);
    await app.click(DIALOG + button("Close"));

    await booth.go("notes");
    await app.click(button("Remove server"));
    await app.type('//input[@type="checkbox"]', " ");
    await app.sees("It reaches nothing now", DIALOG);
    await app.click(DIALOG + button("Remove"));
    await app.gone(DIALOG);
    await booth.go("Clients");
    await app.sees("Server removed");
    await accessible(app);
    await assert.rejects(booth.connect("notes", "Cursor", entry()));
    await app.click(button("Restore notes"));
    await app.click(DIALOG + button("Restore"));
    await app.sees("Not protected");
    assert.equal(entry().url, url);
  });

  test("a merge names the rules that it lifts, and a restored server says that it is not protected", async () => {
    const notes = { command: process.execPath, args: [LISTING_SERVER, old.file] };
    booth.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { notes } }, null, 2));
    await booth.toolbooth("clients", "protect");
    await booth.setPolicy("notes", { default: "allow" });
    await booth.go("Clients");
    await app.click(button("Merge…"));
    await select(app, "Remove", "again");
    await select(app, "Keep", "notes");
    await app.sees("read_diary is no longer denied", DIALOG);
    await accessible(app);
    await app.click(DIALOG + button("Merge"));
    await app.gone(DIALOG);
    assert.equal(await old.runs(await booth.connect("notes"), "read_diary", {}), true);

    await booth.toolbooth("clients", "restore");
    await booth.go("Servers");
    await app.sees("Not protected", "//main//li");
    await booth.go("notes");
    await app.sees("Not protected in Cursor");
    await accessible(app);
  });

  test("the quieter preset is shown as a diff, and is in force only once it is taken", async () => {
    const earlier = new Listing(booth, "earlier");
    earlier.list([define("read_note", "Reads a note.")]);
    await earlier.add();
    // The state as it was before `@all` existed, with a preset that denied everything.
    const rules = '{"version": "1", "default": "deny"}';
    const file = (await booth.toolbooth("policy", "path", "earlier")).trim();
    await booth.toolbooth("stop");
    fs.writeFileSync(file, rules);
    const sql = `DELETE FROM revisions WHERE policy = 'all'; DELETE FROM policies WHERE id = 'all';
      UPDATE revisions SET content = CAST('${rules}' AS BLOB)
      WHERE number = 2 AND policy = (SELECT id FROM policies WHERE name = 'earlier')`;
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    await booth.run("python3", "-c", script, path.join(file, "../../toolbooth.db"), sql);
    const client = await booth.connect("earlier");
    await app.sees("Checking calls");
    await booth.go("Servers");
    await app.click(button("Review…"));
    await app.sees("read_note", DIALOG);
    await accessible(app);
    assert.equal(await earlier.runs(client, "read_note", {}), false);
    await app.click(DIALOG + button("Update 1 server"));
    await app.gone(button("Review…"));
    assert.equal(await earlier.runs(client, "read_note", {}), true);
  });

  test("the app is given no command to type, where the command line is, and Cancel ends a sign-in", async (t) => {
    const url = await serveMock(t, booth, "protected-server.js", "wiki");
    await booth.toolbooth("server", "add", "wiki", "--url", url);
    await assert.rejects(booth.toolbooth("server", "refresh", "wiki"), /toolbooth server login wiki/);
    booth.write(".gemini/settings.json", JSON.stringify({ mcpServers: { keyed: { url: "${input:url}" } } }));
    await booth.go("Settings");
    await booth.go("Clients");
    await app.sees("Add a server called keyed");
    assert.doesNotMatch((await app.texts("//main")).join(), /toolbooth server|terminal/);
    await booth.go("Settings");
    await app.click(button("Run checks"));
    await app.sees("wants the user to sign in");
    assert.doesNotMatch((await app.texts('//*[@role="status"]')).join(), /toolbooth server|terminal/);

    await app.click(button("Open wiki"));
    await app.click(button("Sign in…"));
    await app.click(DIALOG + button("Sign in"));
    await app.find('//input[@aria-label="Sign-in address"]');
    const page = await app.run(`return document.querySelector('input[aria-label="Sign-in address"]').value`);
    const callback = new URL(page).searchParams.get("redirect_uri");
    await app.click(DIALOG + button("Cancel"));
    await until("its port to close", () =>
      fetch(callback).then(
        () => false,
        () => true,
      ),
    );
    await assert.rejects(booth.toolbooth("server", "refresh", "wiki"), /sign in/);
  });
});
