// The policy as code: typed with real keys, and judged by what becomes of the next real call.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, beforeEach, describe, test } from "node:test";
import { Booth, CALLS, DIALOG } from "./support/booth.js";
import { define, Listing, select, tab } from "./support/listing.js";
import { accessible, markup, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

const MISTAKES = '//*[@aria-label="Mistakes"]';
const policy = (action, comment = "") => `${comment}{"version": "1", "default": "${action}"}`;

describe("the policy editor", () => {
  const booth = new Booth();
  const notes = new Listing(booth, "notes");
  const runs = () => notes.runs(client, "read_note", {});
  let app, client, file;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    notes.list([define("read_note", "Reads a note."), define("delete_note", "Deletes a note.")]);
    await notes.add();
    client = await booth.connect("notes");
    file = await booth.toolbooth("policy", "path", "notes");
  });
  beforeEach(async () => {
    await keys("Escape");
    await booth.toolbooth("policy", "set", "notes", booth.write("start.json", policy("allow")));
    await booth.go("notes");
    await app.click(tab("Policy"));
    await app.find(MISTAKES);
    if ((await app.texts(button("Discard"))).length) await app.click(button("Discard"));
    await holds(policy("allow"));
  });
  after(() => booth.stop());

  const keys = (...names) => booth.run("xdotool", "key", ...names);
  /** XPath does not reach into the editor's shadow root. */
  const inEditor = (script) => app.run(`const root = document.querySelector(".editor").shadowRoot; ${script}`);
  const lines = (selector) =>
    inEditor(`return [...root.querySelectorAll("${selector}")].map((one) => one.textContent)`);

  async function holds(text) {
    let seen;
    await until(`${text} in the editor`, async () => (seen = (await lines(".cm-line")).join("\n")) === text).catch(() =>
      assert.equal(seen, text),
    );
  }

  async function write(text) {
    await app.click('//*[contains(@class, "editor")]');
    await keys("ctrl+a");
    await booth.run("xdotool", "type", text);
    await holds(text);
  }

  test("a mistake is underlined and cannot be saved, and its mending can", async () => {
    await write(policy("dney"));
    await until("the word to be underlined", async () =>
      /^"?dney"?$/.test((await lines(".cm-lintRange-error")).join("")),
    );
    await app.sees("Error, line 1", MISTAKES);
    // Its styles are in force, whatever the content security policy forbids.
    assert.equal(await inEditor('return getComputedStyle(root.querySelector(".cm-scroller")).display'), "flex");
    await accessible(app);
    await app.click(button("Save"));
    await app.find(button("Dismiss"));
    assert.equal(await runs(), true);

    await write(policy("deny"));
    await app.sees("No mistakes", MISTAKES);
    await keys("ctrl+s");
    await app.sees("Saved.");
    assert.equal(fs.readFileSync(file, "utf8"), policy("deny"));
    assert.equal(await runs(), false);
    await keys("Tab");
    await until("Tab to leave the editor", () => inEditor("return root.activeElement === null"));
  });

  test("a revision shows its change, and is restored", async () => {
    fs.writeFileSync(file, policy("deny", `// ${markup("comment")}\n`));
    await app.type(tab("Revisions"), KEYS.enter);
    await app.click('//button[contains(., "File saved")][contains(., "In force")]');
    await shows(app, "comment");
    assert.equal(await runs(), false);
    await keys("Escape");
    await app.gone(DIALOG);
    await app.type("(//li/button[.//time])[2]", KEYS.enter);
    await app.click(tab("What restoring"));
    await app.sees(`+${policy("allow")}`, DIALOG);
    await app.type(DIALOG + button("Restore"), KEYS.enter);
    await holds(policy("allow"));
    assert.equal(await runs(), true);
  });

  test("it follows the file, but never over unsaved typing", async () => {
    fs.writeFileSync(file, policy("ask", "// 🙂\r\n"));
    await holds(policy("ask", "// 🙂\n"));
    await write(policy("deny"));
    fs.writeFileSync(file, policy("allow", "/* theirs */"));
    await app.sees("changed while you were typing");
    await app.find(`${button("Save")}[@disabled]`);
    await app.click(tab("Tools"));
    await app.click(tab("Policy"));
    await holds(policy("deny"));
    await app.run("window.old = true; setTimeout(() => location.reload())");
    await until("a new page", () => app.run("return !window.old"));
    await booth.go("notes");
    await app.click(tab("Policy"));
    await holds(policy("deny"));
    await app.click(button("See the change"));
    await app.sees("theirs", DIALOG);
    await accessible(app);
    await app.click(button("Keep my text"));
    await app.click(button("Save"));
    await app.sees("Saved.");
    assert.equal(await runs(), false);
  });

  test("a broken file is shown as it is, and mended here", async () => {
    const broken = `{\n"version": "1",\n"default": "${markup("value")}"}`;
    fs.writeFileSync(file, broken);
    await app.sees("Line 3:", '//*[@role="alert"]');
    await shows(app, "value");
    await holds(broken);
    assert.equal(await runs(), true);
    await app.click(button("Show the last good version"));
    await holds(policy("allow"));
    await app.click(button("Save"));
    await app.gone('//*[@role="alert"][contains(., "Line 3:")]');
    assert.equal(fs.readFileSync(file, "utf8"), policy("allow"));
    const [copy] = await app.texts('//*[@role="status"]//code[contains(., ".unsaved-")]');
    assert.equal(fs.readFileSync(copy, "utf8"), broken);

    const mended = policy("deny", "// mine\n");
    fs.writeFileSync(file, mended.slice(0, -1));
    await holds(mended.slice(0, -1));
    await app.click('//*[contains(@class, "editor")]');
    await keys("ctrl+End", "braceright", "ctrl+s");
    await until("the mended file", () => fs.readFileSync(file, "utf8") === mended);
    await app.sees("is in force");
    assert.equal(await runs(), false);
  });

  test("a draft is tried on one call and on past calls, and changes nothing", async () => {
    assert.equal(await runs(), true);
    await write(policy("deny"));
    await app.click(button("Try"));
    await app.sees("It would be denied");
    await shows(app);
    await app.click(tab("Past calls"));
    await app.find('//li[contains(., "read_note")][contains(., "Allowed")][contains(., "Denied")]');
    await accessible(app);
    assert.equal(await runs(), true);
  });

  test("typed arguments are tried, and another tool starts from its own example", async () => {
    const deny_if = [{ conditions: [{ path: "args.id", op: "eq", value: 7 }] }];
    await write(JSON.stringify({ version: "1", default: "allow", tools: { read_note: { deny_if } } }));
    await select(app, "Tool", "read_note");
    await app.fill('//textarea[@name="arguments"]', '{"id": 7}');
    await app.click(button("Try"));
    await app.sees("It would be denied");
    await select(app, "Tool", "delete_note");
    await select(app, "Tool", "read_note");
    await app.click(button("Try"));
    await app.sees("It would run");
  });

  test("drafts come from the recommendation and from the history", async () => {
    assert.equal(await runs(), true);
    await app.click(button("Start from…"));
    await app.sees("Balanced", `${DIALOG}//pre`);
    await shows(app);
    await app.click(tab("From the history"));
    await app.find(`${DIALOG}//pre[not(contains(., "Balanced"))]`);
    await app.click(button("Use this draft"));
    await app.sees("Not saved");
    assert.equal(await notes.runs(client, "delete_note", {}), true);
    await app.click(button("Save"));
    await app.sees("Saved.");
    assert.deepEqual([await runs(), await notes.runs(client, "delete_note", {})], [true, false]);
  });

  test("YAML is checked and saved as YAML, and converted on request", async () => {
    const yaml = (action) => `# mine\nversion: "1"\ndefault: ${action}`;
    const saved = async () => fs.readFileSync(await booth.toolbooth("policy", "path", "notes"), "utf8");
    await booth.toolbooth("policy", "set", "notes", booth.write("start.yaml", yaml("allow")));
    await holds(yaml("allow"));
    await app.click('//*[contains(@class, "editor")]');
    await keys("ctrl+End", "ctrl+BackSpace", "d", "e", "n");
    await app.sees("Error, line 3", MISTAKES);
    await keys("y", "ctrl+s");
    await app.find(button("Convert to JSON"));
    assert.deepEqual([await saved(), await runs()], [yaml("deny"), false]);
    await app.click(button("Convert to JSON"));
    await app.sees("Converted");
    assert.match(await saved(), /^\/\/ mine\n\{.*"default": "deny"/s);
    await app.click(button("Undo"));
    await holds(yaml("deny"));
  });

  test("a file is opened as a draft", async () => {
    const theirs = booth.write("theirs.json", Buffer.from(`\uFEFF${policy("deny")}`, "utf16le"));
    await app.click(button("Start from…"));
    // Under WebDriver, the driver stands in for a page's own file dialog.
    await app.type('//input[@type="file"]', theirs);
    await holds(policy("deny"));
    assert.equal(await runs(), true);
  });

  test("a call in the history opens the revision that decided it", async () => {
    assert.equal(await runs(), true);
    const { revision } = JSON.parse(await booth.toolbooth("history", "--json", "--limit", "1"));
    await booth.setPolicy("notes", { default: "deny" });
    await booth.goToCalls();
    await app.click(CALLS);
    await app.click(button(`Revision ${revision}`));
    await app.find(`${DIALOG}//h2[normalize-space()="Revision ${revision}"]`);
    await app.sees(`+${policy("allow")}`, DIALOG);
  });

  test("a named policy starts as the editor's text, and never replaces another", async () => {
    await select(app, "Policy", "New named policy…");
    await app.type('//input[@name="name"]', `notes${KEYS.enter}`);
    await app.sees("already", DIALOG);
    await app.fill('//input[@name="name"]', `guests${KEYS.enter}`);
    await app.find(button("Policy: guests"));
    assert.equal(await booth.toolbooth("policy", "show", "guests"), policy("allow"));
  });
});
