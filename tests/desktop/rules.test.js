// Conditions from the builder, groups and categories, judged by what becomes of the next real call.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, beforeEach, describe, test } from "node:test";
import { Booth, CALLS, chosen, DIALOG, tool } from "./support/booth.js";
import { define, Listing, select } from "./support/listing.js";
import { markup, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

const text = { type: "string" };
const TOOLS = [
  define("write_file", "Writes a file.", { content: text, path: text }),
  define("fetch_page", "Fetches a web page.", { url: text }),
  define("refund_payment", "Refunds a payment.", { amount: { type: "number" } }),
  define("run_query", "Runs SQL.", { sql: text }),
  define("run_command", "Runs a shell command.", { command: text }),
  define("deploy_site", "Deploys the site.", { target: { enum: ["staging", "production"] } }),
  define("read_note", `Reads a note. ${markup("about")}`, {
    [markup("field")]: { enum: [`${markup("choice")}\u202e`] },
  }),
];

describe("rules without syntax", () => {
  const booth = new Booth();
  const shop = new Listing(booth, "shop");
  const runs = (name, args) => shop.runs(client, name, args);
  let app, client;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    shop.list(TOOLS);
    await shop.add();
    // So that only the rules that are built here decide.
    const hazards = { outside_project: "off", wipe_data: "off", change_data: "off", opaque: "off" };
    await booth.setPolicy("@all", { default: "allow", hazards });
    client = await booth.connect("shop");
  });
  beforeEach(async () => {
    await booth.run("xdotool", "key", "Escape");
    await booth.setPolicy("shop", { default: "allow" });
    await booth.go("shop");
  });
  after(() => booth.stop());

  async function open(name) {
    await booth.search(name);
    await app.click(`${tool(name)}//button[@aria-expanded="false"]`);
  }

  async function build(name, effect) {
    await open(name);
    await app.click(button("Add a condition"));
    await select(app, "Effect", effect);
  }

  async function save() {
    await app.click(DIALOG + button("Save"));
    await app.gone(DIALOG);
  }

  test("a path is kept to a folder from the picker", async () => {
    const docs = booth.path("docs");
    fs.mkdirSync(docs);
    await build("write_file", "Deny unless");
    await app.click(button("Remove the project"));
    await app.click(button("Choose…"));
    await booth.choose("Choose a folder", docs);
    await app.sees(docs, DIALOG);
    await save();
    await app.sees(`Denied unless path is inside ${docs}`, tool("write_file"));
    assert.equal(await runs("write_file", { path: `${docs}/a` }), true);
    assert.equal(await runs("write_file", { path: `${booth.project}/a` }), false);
  });

  test("a URL is kept to a list of hosts, by keyboard", async () => {
    await booth.search("fetch_page");
    await app.type(`${tool("fetch_page")}//button[@aria-expanded]`, KEYS.enter);
    await app.type(button("Add a condition"), KEYS.enter);
    await app.type(button("Effect: Ask me if"), KEYS.enter);
    await app.find('//*[@role="option"]');
    await booth.run("xdotool", "key", "End", "Return");
    await app.find(button("Effect: Deny unless"));
    await app.type('//input[@aria-label="Add a host"]', `https://docs.example/start${KEYS.enter}${KEYS.enter}`);
    await app.gone(DIALOG);
    assert.equal(await runs("fetch_page", { url: "https://docs.example/other" }), true);
    assert.equal(await runs("fetch_page", { url: "https://other.example/" }), false);
  });

  test("an amount must be a number, is never rounded, and can be changed", async () => {
    await build("refund_payment", "Deny if");
    await app.type('//input[@aria-label="Value"]', `5,00${KEYS.enter}`);
    await app.sees("needs a number", DIALOG);
    await app.fill('//input[@aria-label="Value"]', "9007199254740993");
    await save();
    assert.match(await shop.policy(), /9007199254740993/);
    assert.equal(await runs("refund_payment", { amount: 51 }), true);

    await app.click(button("Change this condition"));
    await app.fill('//input[@aria-label="Value"]', "50");
    await save();
    assert.equal(await runs("refund_payment", { amount: 50 }), true);
    assert.equal(await runs("refund_payment", { amount: 51 }), false);
  });

  test("a list with commas and a number with one stop what they name", async () => {
    await build("run_command", "Deny if");
    await app.type('//input[@aria-label="Add a command"]', `curl, wget${KEYS.enter}`);
    await app.find(button("Remove wget"));
    await app.type('//input[@aria-label="Add a command"]', "nc,ssh");
    await app.sees("Denied if command runs curl or nc or ssh or wget, or if that cannot be judged", DIALOG);
    await save();
    await build("refund_payment", "Deny if");
    await select(app, "Test", "is");
    await app.type('//input[@aria-label="Value"]', "1,000");
    await save();
    await app.sees("Denied if amount is 1000", tool("refund_payment"));
    const commands = { "curl -V": false, "wget -V": false, "ssh a": false, "ls $A": false, ls: true };
    for (const [command, ran] of Object.entries(commands)) assert.equal(await runs("run_command", { command }), ran);
    assert.equal(await runs("refund_payment", { amount: 1000 }), false);
    assert.equal(await runs("refund_payment", { amount: 1 }), true);
  });

  test("a denied site covers its subdomains, and denied text any letter case", async () => {
    await build("fetch_page", "Deny if");
    await app.type('//input[@aria-label="Add a host"]', "paste.example");
    await save();
    await app.sees("url is on paste.example or its subdomains", tool("fetch_page"));
    for (const [host, ran] of Object.entries({
      "paste.example": false,
      "www.paste.example": false,
      "a.example": true,
    })) {
      assert.equal(await runs("fetch_page", { url: `https://${host}/` }), ran);
    }
    await build("run_query", "Deny if");
    await select(app, "Test", "contains");
    await app.type('//input[@aria-label="Value"]', "drop table");
    await save();
    await app.sees("sql contains drop table in any case", tool("run_query"));
    await app.click(button("Change this condition"));
    await app.find(button("Test: contains"));
    await save();
    assert.equal(await runs("run_query", { sql: "DROP Table a" }), false);
    assert.equal(await runs("run_query", { sql: "SELECT 1" }), true);
  });

  test("a condition that spares a question leaves the tool's limit", async () => {
    const rate_limit = { max: 1, window: 3600, scope: "grant" };
    await booth.setPolicy("shop", { default: "allow", tools: { run_query: { rate_limit } } });
    await build("run_query", "Run without asking if");
    await app.sees("moves from Limit to Ask", DIALOG);
    await save();
    await app.sees("At most 1 call per hour for each client, then denied", tool("run_query"));
    const read = () => runs("run_query", { sql: "SELECT 1" });
    assert.deepEqual([await read(), await read()], [true, false]);
    await booth.setControl("run_query", "Limit");
    await app.sees("1 of 1 used", tool("run_query"));
  });

  test("an open condition is saved after an outside edit, and never over one", async () => {
    const over = (value) => ({ conditions: [{ path: "args.amount", op: "gt", value }] });
    const outside = (...deny_if) =>
      booth.setPolicy("shop", { default: "allow", tools: { refund_payment: { deny_if } } });
    const change = async (bound, value) => {
      await app.click(`//li[contains(., "more than ${bound},")]${button("Change this condition")}`);
      await app.fill('//input[@aria-label="Value"]', value);
    };
    await outside(over(90));
    await open("refund_payment");
    await change(90, "50");
    await outside(over(700), over(90));
    await save();
    assert.match(await shop.policy(), /700.*"value": 50 /);
    assert.equal(await runs("refund_payment", { amount: 51 }), false);

    await change(50, "20");
    await outside(over(800));
    await app.click(DIALOG + button("Save"));
    await app.sees("Save again to add yours", DIALOG);
    await save();
    assert.match(await shop.policy(), /800.*"value": 20 /);
    assert.equal(await runs("refund_payment", { amount: 21 }), false);
  });

  test("Cancel saves nothing, and is off once Save can no longer be called back", async () => {
    await build("run_query", "Deny if");
    await app.click(DIALOG + button("Cancel"));
    assert.equal(await runs("run_query", { sql: "SELECT 1" }), true);

    await app.click(button("Add a condition"));
    await select(app, "Effect", "Deny if");
    const { pid } = JSON.parse(await booth.toolbooth("--json", "status"));
    process.kill(pid, "SIGSTOP");
    try {
      await app.click(DIALOG + button("Save"));
      await app.find(`${DIALOG}${button("Cancel")}[@aria-disabled="true"]`);
      await app.type(DIALOG + button("Save"), KEYS.escape);
      assert.equal((await app.texts(DIALOG)).length, 1);
    } finally {
      process.kill(pid, "SIGCONT");
    }
    await app.gone(DIALOG);
    assert.equal(await runs("run_query", { sql: "SELECT 1" }), false);
  });

  test("where a match lets the call run, a number starts as an upper bound", async () => {
    await build("refund_payment", "Deny unless");
    await app.type('//input[@aria-label="Value"]', "50");
    await save();
    assert.equal(await runs("refund_payment", { amount: 50 }), true);
    assert.equal(await runs("refund_payment", { amount: 51 }), false);
  });

  test("SQL, commands and choices each have their input", async () => {
    await build("run_query", "Deny unless");
    await save();
    await build("run_command", "Deny unless");
    await app.type('//input[@aria-label="Add a command"]', "git status");
    await save();
    await build("deploy_site", "Deny if");
    await app.click('//label[normalize-space()="production"]');
    await save();
    for (const [name, key, good, bad] of [
      ["run_query", "sql", "SELECT 1", "DELETE FROM notes"],
      ["run_command", "command", "git status -s", "git push"],
      ["deploy_site", "target", "staging", "production"],
    ]) {
      assert.deepEqual([await runs(name, { [key]: good }), await runs(name, { [key]: bad })], [true, false], name);
    }
  });

  test("a row says what spares a question, and Always ask removes only that", async () => {
    const when = (path, op, value) => [{ conditions: [{ path, op, value }] }];
    const allow_if = when("args.path", "path_within", ["${project}"]);
    const rule = { action: "ask", allow_if, deny_if: when("args.content", "eq", "no") };
    await booth.setPolicy("shop", { default: "allow", tools: { write_file: rule } });
    await app.sees("Runs without asking if path is inside the project", tool("write_file"));
    const args = { path: `${booth.project}/a` };
    assert.equal(await runs("write_file", args), true);
    await app.click(button("Always ask"));
    await app.gone(button("Always ask"));
    assert.equal(await runs("write_file", { ...args, content: "no" }), false);
    const call = runs("write_file", args);
    await booth.answer("Deny");
    assert.equal(await call, false);
  });

  test("an entry that the builder cannot show is code, and outlives clicks", async () => {
    const entry = '{ /* mine */ "conditions": [{ "path": "args.amount", "op": "gt", "value": 9 }] }';
    const file = `{"version": "1", "default": "allow", "tools": {"refund_payment": {"deny_if": [${entry}]}}}`;
    await booth.toolbooth("policy", "set", "shop", booth.write("code.jsonc", file));
    await build("refund_payment", "Ask me if");
    await app.type('//input[@aria-label="Value"]', "5");
    await save();
    await booth.setControl("refund_payment", "Limit");
    await app.sees("/* mine */", `${tool("refund_payment")}//pre`);
    assert.deepEqual(await app.texts(button("Remove conditions")), []);
    assert.ok((await shop.policy()).includes(entry));
  });

  test("a rule is made from a call in the history", async () => {
    await booth.setPolicy("shop", { default: "deny" });
    assert.equal(await runs("fetch_page", { url: "https://wiki.example/a" }), false);
    await booth.goToCalls();
    await app.click(`${CALLS}[contains(., "wiki.example")]`);
    await app.click(button("Make a rule from this"));
    await select(app, "Effect", "Deny unless");
    await app.sees("Denied unless url is on wiki.example", DIALOG);
    await save();
    assert.equal(await runs("fetch_page", { url: "https://wiki.example/b" }), true);
    assert.equal(await runs("fetch_page", { url: "https://other.example/" }), false);
  });

  test("a rule that is made from a call stops that call", async () => {
    for (const [name, made, larger, milder, words] of [
      ["run_query", { sql: "TRUNCATE notes" }, { sql: "DROP TABLE a" }, { sql: "SELECT 1" }, "changes tables"],
      ["refund_payment", { amount: 7001 }, { amount: 9000 }, { amount: 20 }, "is at least 7001"],
      [
        "run_command",
        { command: "cd api && make docs 2>&1" },
        { command: "make docs" },
        { command: "ls *.ts" },
        "it runs make docs",
      ],
    ]) {
      assert.equal(await runs(name, made), true);
      await booth.goToCalls();
      await app.click(`${CALLS}[contains(., "${Object.values(made)[0]}")]`);
      await app.click(button("Make a rule from this"));
      await app.sees(words, `${DIALOG}//*[@role="status"]`);
      await save();
      assert.deepEqual(
        [await runs(name, made), await runs(name, larger), await runs(name, milder)],
        [false, false, true],
      );
    }
  });

  test("the server's markup stays text in an open row and in the builder", async () => {
    await build("read_note", "Deny if");
    await app.click(`${DIALOG}//label[input[@type="checkbox"]]`);
    await app.type('//input[@name="message"]', markup("message"));
    await shows(app, "field", "choice");
    await save();
    await shows(app, "about", "field", "choice", "message");
  });

  test("an overruled tool joins its group, and a group is set at once", async () => {
    await open("read_note");
    await select(app, "Category", "Financial");
    await app.sees("Your choice");
    await app.click(`${tool("read_note")}//button[@aria-expanded="true"][code or .//code]`);
    await app.fill('//input[@type="search"]', " ");
    await app.click(button("Group by risk"));
    await app.click('//*[@aria-label="What all Financial tools may do"]' + button("Deny"));
    await app.find(chosen("read_note", "Deny"));
    await shows(app);
    assert.deepEqual(
      [await runs("read_note"), await runs("refund_payment"), await runs("run_query")],
      [false, false, true],
    );
  });

  test("of 500 tools only those in view are drawn, and one click sets them all", async () => {
    const many = new Listing(booth, "many");
    many.list(Array.from({ length: 500 }, (_, index) => define(`get_item_${index}`, "Gets an item.")));
    await many.add();
    await booth.go("many");
    await app.find(tool("get_item_0"));
    if (!(await app.texts(button("Ungroup"))).length) await app.click(button("Group by risk"));
    await app.click('//*[@aria-label="What all Read tools may do"]' + button("Ask"));
    await app.sees("Each of 500 tools");
    await until("the last row", async () => {
      await app.run(`document.querySelector('[style*="overflow-y: scroll"]').scrollTop = 1e6`);
      return (await app.texts(chosen("get_item_499", "Ask"))).length;
    });
    assert.ok((await app.texts('//*[@role="radiogroup"]')).length < 60);
  });
});
