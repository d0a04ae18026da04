// History: finding calls, reading one, and taking them out of the app.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { Booth, CALLS, callTool, DIALOG } from "./support/booth.js";
import { accessible, markup, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

const SEARCH = '//input[@type="search"]';
const DETAIL = '//section[@aria-label="The chosen call"]';
const CLEAR = '//*[@aria-label="Filters"]' + button("Clear");
const matches = (words) => `//*[@id="matches"][normalize-space()="${words}"]`;

describe("the history", () => {
  const booth = new Booth();
  let app;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    await booth.addFilesystem();
    await booth.setPolicy("files", {
      default: "allow",
      tools: { move_file: { action: "deny", reason: markup("reason") } },
    });
    const script = path.join(import.meta.dirname, "support/markup-server.js");
    await booth.toolbooth("server", "add", markup("server"), "--", process.execPath, script);
    // Its hidden characters are findings, which keep its tool from clients until they are accepted.
    await booth.toolbooth("server", "accept", markup("server"), "--yes");
    await booth.setPolicy(markup("server"), { default: "allow", tools: {} });
    const [files, other] = [await booth.connect("files"), await booth.connect(markup("server"), markup("client"))];
    await booth.writeFile(files, "first.txt", "a quokka");
    await callTool(files, "read_text_file", { path: booth.write("code/shop/second.txt", "a wombat") });
    await callTool(files, "move_file", { source: "first.txt", destination: "third.txt" });
    await callTool(other, markup("tool") + "\u202e", { [markup("key")]: markup("value") });
  });
  beforeEach(async () => {
    await booth.go("Overview");
    await booth.goToCalls();
    await app.find(SEARCH);
    if ((await app.texts(CLEAR)).length) await app.click(CLEAR);
    await lists("tool", "move_file", "read_text_file", "write_file");
  });
  after(() => booth.stop());

  /** Waits until the rows are exactly these tools' calls. */
  function lists(...tools) {
    return until(`the calls to ${tools}`, async () => {
      const rows = await app.texts('//*[@aria-label="Calls, newest first"]//*[@role="option"]');
      return rows.length === tools.length && tools.every((tool, index) => rows[index].includes(tool));
    });
  }

  async function choose(menu, words) {
    await app.click(`//button[starts-with(@aria-label, "${menu}: ")]`);
    await app.click(`//*[@aria-label="${menu}"]//*[@role="option"][normalize-space()="${words}"]`);
  }

  test("a search finds words in arguments and in results", async () => {
    await app.type(SEARCH, "quok");
    await lists("write_file");
    await app.fill(SEARCH, "wombat");
    await lists("read_text_file");
    await app.fill(SEARCH, '"platypus (');
    await app.click(button("Clear the filters"));
    await lists("tool", "move_file", "read_text_file", "write_file");
  });

  test("matches are counted, and the search and filters are still there after a look elsewhere", async () => {
    await app.find(matches("4 calls"));
    await choose("Decision", "Ran");
    await app.find(matches("3 calls match"));
    await app.type(SEARCH, "quokka");
    await booth.go("Overview");
    await app.gone(SEARCH);
    await booth.goToCalls();
    await lists("write_file");
    await app.find(matches("1 call matches"));
    await app.find(button("Decision: Ran"));
    assert.equal(await app.run("return document.querySelector('[type=search]').value"), "quokka");
  });

  test("a search for a server's name leads to its calls", async () => {
    await app.type(SEARCH, "Files");
    await app.find(button("Show the calls to the server files"));
    await app.sees("No call matches");
    await app.click(button("Show the calls to the server files"));
    await lists("move_file", "read_text_file", "write_file");
    await app.find(button("Server: files"));
  });

  test("each filter narrows the list", async () => {
    await choose("Project", "~/code/shop");
    await choose("Time", "Last hour");
    await choose("Client", "Cursor");
    await lists("move_file", "read_text_file", "write_file");
    await choose("Decision", "Ran");
    await lists("read_text_file", "write_file");
    await choose("Tool", "write_file");
    await lists("write_file");
    await app.click(button("Clear"));
    await choose("Server", markup("server"));
    await lists("tool");

    await choose("Time", "Between…");
    await app.type('//input[@name="before"]', "2020-02-30" + KEYS.enter);
    await app.sees("Write a day as", DIALOG);
    await accessible(app);
    await app.fill('//input[@name="before"]', "2020-02-28" + KEYS.enter);
    await app.sees("No call matches");
  });

  test("the keyboard opens a call, whose markup stays text, and makes a rule from it", async () => {
    await app.type('//*[@role="listbox"]', KEYS.down);
    await app.sees("Succeeded", DETAIL);
    await shows(app, "server", "client", "tool", "key", "value", "result");
    await app.type('//*[@role="listbox"]', KEYS.down);
    await app.sees("/tools/move_file/action", DETAIL);
    await app.sees("Revision", DETAIL);
    await shows(app, "reason");
    await app.type(button("Show all its calls"), KEYS.enter);
    await lists("move_file", "read_text_file", "write_file");
    await app.type(button("Make a rule from this"), KEYS.enter);
    await app.sees("files", "//h1");
    await app.sees("move_file", DIALOG);
    await app.click(DIALOG + button("Cancel"));
  });

  test("an export holds the calls that match, in either format", async () => {
    await choose("Decision", "Denied");
    await lists("move_file");
    async function save(format, name) {
      await app.click(button("Export"));
      await choose("Format", format);
      await shows(app);
      await app.click(button("Save as…"));
      await booth.choose("Save as", booth.path(name));
      await app.sees(`Exported 1 call to ~/${name}`);
      return fs.readFileSync(booth.path(name), "utf8");
    }
    assert.equal(JSON.parse(await save("JSON Lines", "calls.jsonl")).arguments.destination, "third.txt");
    const [head, ...rows] = (await save("CSV", "calls.csv")).trim().split("\n");
    assert.match(head, /,tool,/);
    assert.equal(rows.length, 1);
    assert.match(rows[0], /,"move_file",/);
  });

  test("cancelling the system's dialog exports nothing, and the export can still be made", async () => {
    const files = fs.readdirSync(booth.home);
    await app.click(button("Export"));
    await app.click(button("Save as…"));
    await booth.close(await until("the dialog", async () => (await booth.windows("Save as"))[0]));
    await app.find(`${button("Save as…")}[@aria-busy="false"]`);
    assert.deepEqual(
      fs.readdirSync(booth.home).filter((name) => name.startsWith("toolbooth-") && !files.includes(name)),
      [],
    );
    await app.click(button("Save as…"));
    await booth.choose("Save as", booth.path("all calls é.jsonl"));
    await app.sees("Exported 4 calls to ~/all calls é.jsonl");
  });

  test("Verify gives the chain's last link", async () => {
    await app.click(button("Verify"));
    await app.sees("The history is intact");
    const [link] = await app.texts('//*[@role="alert"]//code');
    assert.match(link, /^[\da-f]{64}$/);
    assert.match(await booth.toolbooth("history", "verify"), new RegExp(link));
    assert.equal((await app.texts(CALLS)).length, 4);
  });

  test("Forget erases a call's text, and Cancel does not", async () => {
    const found = () => booth.toolbooth("history", "--json", "--search", "wombat");
    await app.click(`${CALLS}[contains(., "read_text_file")]`);
    await app.sees("a wombat", DETAIL);
    await app.click(button("Forget…"));
    await accessible(app);
    await app.click(DIALOG + button("Cancel"));
    assert.match(await found(), /read_text_file/);

    await app.click(button("Forget…"));
    await app.click(DIALOG + button("Forget"));
    await app.sees("This call was forgotten", DETAIL);
    await app.gone(DIALOG);
    await app.sees("read_text_file Forgotten", CALLS);
    assert.doesNotMatch((await app.texts("//main"))[0], /wombat|second\.txt/);
    assert.equal(await found(), "");
    assert.match(await booth.toolbooth("history", "verify"), /intact/);
  });
});
