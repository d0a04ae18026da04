// The tools screen, judged by what becomes of the next real call.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, beforeEach, describe, test } from "node:test";
import { Booth, chosen, DIALOG, tool } from "./support/booth.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

const FALLBACK = '//*[@aria-label="What tools without a rule may do"]';
const UNDO = button("Undo the last change");

describe("the tools screen", () => {
  const booth = new Booth();
  const row = tool("write_file");
  let app, client, policyFile;

  before(async () => {
    await booth.start();
    await booth.addFilesystem();
    ({ app } = booth);
    client = await booth.connect("files");
    policyFile = await booth.toolbooth("policy", "path", "files");
  });
  beforeEach(async () => {
    await booth.goToCalls();
    await booth.setPolicy("files", { default: "deny", tools: {} });
    await booth.go("files");
    await booth.search("write_file");
    await app.find(chosen("write_file", "Deny"));
  });
  after(() => booth.stop());

  async function runs(name) {
    const { refused } = await booth.writeFile(client, name);
    assert.equal(booth.wrote(name), !refused);
    return !refused;
  }

  /** With the real pointer, since each of WebDriver's clicks counts as a first one. */
  async function doubleClick(xpath) {
    await app.find(xpath);
    const [x, y] = await app.run(
      `const { x, y, width, height } = document.evaluate(arguments[0], document).iterateNext().getBoundingClientRect();
      return [x + width / 2, y + height / 2].map((at) => String(Math.round(at)));`,
      xpath,
    );
    const [window] = await booth.windows("Toolbooth");
    await booth.run("xdotool", "mousemove", "--window", window, x, y, "click", "--repeat", "2", "--delay", "200", "1");
    await booth.run("xdotool", "mousemove", "0", "0");
  }

  test("a double click is one click, on its control and on what moves under it", async () => {
    await booth.setControl("write_file", "Allow");
    await booth.setControl("write_file", "Hide");
    await doubleClick(UNDO);
    await app.sees("Undone: “write_file is now hidden");
    await booth.setControl("read_file", "Ask");
    assert.equal(await runs("undone-once"), true);

    const passes = async () => (await booth.toolbooth("--json", "passes", "list")).split("\n").filter(Boolean);
    for (const name of ["read_file", "edit_file"])
      await booth.toolbooth("passes", "add", "files", name, "--client", "Cursor");
    await booth.go("Approvals");
    await app.click('//*[@role="tab"][starts-with(normalize-space(), "Passes")]');
    await app.find(`(${button("Revoke")})[2]`);
    await doubleClick(button("Revoke"));
    await app.gone(`(${button("Revoke")})[2]`);
    await booth.go("files");
    assert.equal((await passes()).length, 1);
    await booth.toolbooth("passes", "revoke", JSON.parse((await passes())[0]).id);
  });

  test("Undo goes back step by step, and leaves an outside edit", async () => {
    for (const control of ["Ask", "Limit", "Allow"]) await booth.setControl("write_file", control);
    await booth.toolbooth("policy", "rule", "files", "read_file", "hide");
    await booth.goToCalls();
    await booth.go("files");
    await booth.search("write_file");
    for (const control of ["Limit", "Ask", "Deny"]) {
      await app.click(UNDO);
      await app.find(chosen("write_file", control));
    }
    const wanted = { version: "1", default: "deny", tools: {}, hide: ["read_file"] };
    assert.deepEqual(JSON.parse(fs.readFileSync(policyFile, "utf8")), wanted);
    assert.equal(await runs("all-undone"), false);
  });

  test("a closed row says all of its rule, and a new number changes only the number", async () => {
    const all_tools = {
      deny_if: [{ conditions: [{ path: "args.content", op: "eq", value: "no" }] }],
      rate_limit: { max: 500, window: 600 },
    };
    const write_file = { rate_limit: { max: 5, window: 7200, scope: "session", exceeded: "ask" } };
    await booth.setPolicy("files", { default: "deny", all_tools, tools: { write_file } });
    await app.sees("All tools: Denied if content is no, or if that cannot be judged", row);
    await app.sees("All tools together: At most 500 calls per 10 minutes for each connection, then denied", row);
    await app.fill(`${row}//input`, `1${KEYS.enter}`);
    await app.sees("for each connection, then asks you 0 of 1 used", row);
    await accessible(app);
    assert.equal((await booth.writeFile(client, "refused", "no")).refused, true);
    assert.equal(await runs("first"), true);
    assert.equal((await booth.writeFile(await booth.connect("files"), "other-connection")).refused, false);
    const second = runs("second");
    await booth.answer("Deny");
    assert.equal(await second, false);
  });

  test("a row that asks shows its pass for as long as that lasts", async () => {
    await booth.setControl("write_file", "Ask");
    const add = ["passes", "add", "files", "write_file", "--client", "Cursor", "--project", booth.project];
    const { id } = JSON.parse(await booth.toolbooth("--json", ...add));
    await app.sees("A pass says yes for Cursor", row);
    assert.equal(await runs("passed"), true);
    await booth.toolbooth("passes", "revoke", id);
    await app.gone(`${row}[contains(., "A pass")]`);
  });

  test("the reset arrow names what goes with the rule", async () => {
    const deny_if = [{ conditions: [{ path: "args.content", op: "eq", value: "hello" }] }];
    await booth.setPolicy("files", { default: "allow", tools: { write_file: { deny_if } } });
    await app.type(row + button("Remove the rule with its conditions and limits, and follow the default"), KEYS.enter);
    await app.sees("now follows the default. Every call runs. Removed: “Denied if content is hello");
    assert.equal(await runs("reset"), true);
  });

  test("a limit or a reason that was not saved does not stay in its field", async () => {
    const holds = (text) => until(`“${text}” in the field`, async () => (await app.run(FIELD)) === text);
    const FIELD = 'return document.querySelector("[aria-label=write_file] input")?.value';
    for (const [rule, stored] of [
      [{ rate_limit: { max: 7, window: 60 } }, "7"],
      [{ action: "deny", reason: "Old." }, "Old."],
    ]) {
      await booth.setPolicy("files", { default: "deny", tools: { write_file: rule } });
      await holds(stored);
      fs.writeFileSync(policyFile, "{ broken");
      await app.sees("file is broken");
      await app.fill(`${row}//input`, `3${KEYS.enter}`);
      await app.sees("Mend the file first");
      await holds(stored);
      await app.click(button("Dismiss"));
    }
    assert.match((await booth.writeFile(client, "old")).text, /Old\./);

    const yaml = 'version: "1"\ntools:\n  write_file:\n    rules:\n      - rate_limit: { max: 8, window: 77 }\n';
    await booth.toolbooth("policy", "set", "files", booth.write("policy.yaml", yaml));
    await holds("8");
    await app.fill(`${row}//input`, `1${KEYS.enter}`);
    await app.click(DIALOG + button("Cancel"));
    await holds("8");
    assert.deepEqual([await runs("yaml-1"), await runs("yaml-2")], [true, true]);
  });

  test("a broken file is not replaced without word of its copy", async () => {
    await booth.setPolicy("files", { default: "deny", mode: "observe" });
    await app.sees("runs anyway", row);
    await booth.setControl("write_file", "Ask");
    async function replaces(work, act) {
      fs.writeFileSync(policyFile, work);
      await app.sees("file is broken");
      await act();
      await app.gone('//*[@role="alert"][contains(., "file is broken")]');
      const [copy] = await app.texts('//*[@role="status"]//code[contains(., ".unsaved-")]');
      assert.equal(fs.readFileSync(copy, "utf8"), work);
      await app.click(button("Dismiss"));
    }
    await replaces("{ // an afternoon", async () => {
      await app.click(button("Enforce"));
      await app.sees("Mend the file first");
      await app.click(UNDO);
    });
    await replaces("{ // an evening", async () => {
      await app.click(button("Ready policies"));
      await app.click(`${DIALOG}//button[starts-with(normalize-space(), "Apply")]`);
    });
  });

  test("Allow runs the call, and Undo takes that back", async () => {
    await booth.setControl("write_file", "Allow");
    assert.equal(await runs("allowed"), true);
    await app.click(button("Undo"));
    await app.find(chosen("write_file", "Deny"));
    assert.equal(await runs("undone"), false);
  });

  test("Limit runs as many calls as it says, and its meter follows", async () => {
    await booth.setControl("write_file", "Limit");
    await app.click(row + button("Window: minute"));
    await app.click('//*[@role="option"][normalize-space()="hour"]');
    await app.find(row + button("Window: hour"));
    await app.fill(`${row}//input`, `two${KEYS.enter}`);
    await app.sees("Enter a whole number", row);
    await app.fill(`${row}//input`, `2${KEYS.enter}`);
    await app.sees("0 of 2 used", row);
    assert.deepEqual([await runs("one"), await runs("two"), await runs("three")], [true, true, false]);
    await app.sees("2 of 2 used", row);
  });

  test("Ask holds the call until it is answered", async () => {
    await booth.setControl("write_file", "Ask");
    const call = runs("asked");
    await (await app.other()).sees("asked");
    assert.equal(booth.wrote("asked"), false);
    await booth.answer("Allow");
    assert.equal(await call, true);
  });

  test("Deny tells the agent its reason", async () => {
    await booth.setControl("write_file", "Allow");
    await booth.setControl("write_file", "Deny");
    await app.type(`${row}//input`, `Send a patch instead.${KEYS.enter}`);
    await until("the reason to be saved", () => fs.readFileSync(policyFile, "utf8").includes("Send a patch"));
    assert.match((await booth.writeFile(client, "denied")).text, /Send a patch instead\./);
    assert.equal(booth.wrote("denied"), false);
  });

  test("a limit or a reason that is being typed stays when the policy changes", async () => {
    const limited = (max) => ({ rate_limit: { max, window: 60 } });
    const denied = (reason) => ({ action: "deny", reason });
    for (const [control, rules, saved] of [
      ["Limit", [limited(7), limited(8)], /"max":\s*45\b/],
      ["Deny", [denied("Old."), denied("New.")], /"reason":\s*"45"/],
    ]) {
      const set = (fallback, write_file) => booth.setPolicy("files", { default: fallback, tools: { write_file } });
      const shows = (name) => app.find(`${FALLBACK}${button(name)}[@aria-checked="true"]`);
      await set("ask", rules[0]);
      await shows("Ask");
      await app.find(chosen("write_file", control));
      await app.fill(`${row}//input`, "4");
      await set("deny", rules[1]);
      await shows("Deny");
      await app.type(`${row}//input`, `5${KEYS.enter}`);
      await until(`${saved} in the policy`, () => saved.test(fs.readFileSync(policyFile, "utf8")));
    }
  });

  test("Hide makes the tool unknown", async () => {
    await booth.setControl("write_file", "Allow");
    const listed = async () =>
      (await client.request({ method: "tools/list" })).tools.some(({ name }) => name === "write_file");
    assert.equal(await listed(), true);
    await booth.setControl("write_file", "Hide");
    assert.equal(await listed(), false);
    await assert.rejects(booth.writeFile(client, "hidden"), { code: -32602 });
    assert.equal(booth.wrote("hidden"), false);
  });

  test("a control keeps the rule's conditions, until they are removed", async () => {
    const deny_if = [{ conditions: [{ path: "args.content", op: "eq", value: "hello" }] }];
    await booth.setPolicy("files", { default: "deny", tools: { write_file: { action: "ask", deny_if } } });
    await app.sees("Denied if content is hello", row);
    await booth.setControl("write_file", "Allow");
    assert.equal(await runs("conditional"), false);
    await app.click(`${row}//button[@aria-expanded]`);
    await app.click(row + button("Remove conditions"));
    await app.sees("has no conditions now");
    assert.equal(await runs("unconditional"), true);
  });

  test("the last control covers tools without a rule", async () => {
    await app.click(FALLBACK + button("Allow"));
    await app.find(chosen("write_file", "Allow"));
    assert.equal(await runs("unlisted"), true);
  });

  test("arrow keys move without choosing, and Space chooses", async () => {
    await app.type(row + button("Allow"), KEYS.right + KEYS.right + " ");
    await app.find(chosen("write_file", "Ask"));
    await app.click(button("Undo"));
    await app.find(chosen("write_file", "Deny"));
  });

  test("it follows the file, and shows a broken one's line", async () => {
    fs.writeFileSync(policyFile, '{"version": "1", "default": "deny", "tools": {"write_file": {}}}');
    await app.find(chosen("write_file", "Allow"));
    fs.writeFileSync(policyFile, '{\n"version": "1",\n"default": "alow"\n}');
    await app.sees("Line 3:", '//*[@role="alert"]');
    await app.sees("alow", '//*[@role="alert"]');
    await accessible(app);
    assert.equal(await runs("last-good"), true);
    fs.writeFileSync(policyFile, '{"version": "1", "default": "ask", "tools": {}}');
    await app.find(chosen("write_file", "Ask"));
    await app.gone('//*[@role="alert"][contains(., "alow")]');
  });

  test("a YAML policy is converted only with consent", async () => {
    const yaml = '# mine\nversion: "1"\ndefault: allow\n';
    const saved = async () => fs.readFileSync(await booth.toolbooth("policy", "path", "files"), "utf8");
    await booth.toolbooth("policy", "set", "files", booth.write("policy.yaml", yaml));
    await app.find(chosen("write_file", "Allow"));
    await app.click(row + button("Deny"));
    await app.find(DIALOG);
    await accessible(app);
    await app.click(DIALOG + button("Cancel"));
    assert.equal(await saved(), yaml);

    await app.click(row + button("Deny"));
    await app.click(button("Convert and apply"));
    await app.find(chosen("write_file", "Deny"));
    assert.equal(await runs("converted"), false);
    await app.click(button("Undo"));
    await app.find(chosen("write_file", "Allow"));
    assert.equal(await saved(), yaml);
  });

  test("a policy that only observes is enforced with one click", async () => {
    await booth.setPolicy("files", { default: "deny", mode: "observe" });
    assert.equal(await runs("observed"), true);
    await app.click(button("Enforce"));
    await app.gone(button("Enforce"));
    assert.equal(await runs("enforced"), false);
  });

  test("with the lock on, the app still loosens a rule, and the command line cannot", async (t) => {
    async function lock(on) {
      await booth.go("Settings");
      await app.click(button("Lock"));
      await app.find(`${button("Lock")}[@aria-checked="${on}"]`);
      await booth.go("files");
    }
    await lock(true);
    t.after(() => lock(false));
    const refused = assert.rejects(booth.toolbooth("policy", "rule", "files", "write_file", "allow"), /lock is on/);
    await booth.answer("Refuse");
    await refused;
    assert.equal(await runs("held"), false);

    const [stored, looser] = [fs.readFileSync(policyFile), '{"version": "1", "default": "allow"}'];
    fs.writeFileSync(policyFile, looser);
    await app.sees("The lock holds 1 policy edit");
    await booth.search("write_file");
    await app.click(row + button("Hide"));
    await app.sees("Answer it under Approvals first");
    assert.equal(fs.readFileSync(policyFile, "utf8"), looser);
    fs.writeFileSync(policyFile, stored);
    // The rows move up when the notice goes, and a click just then would miss.
    await app.gone('//body[contains(., "The lock holds 1 policy edit")]');
    await booth.setControl("write_file", "Limit");
    assert.equal(await runs("loosened"), true);
    await app.click(button("Undo"));
    await app.find(chosen("write_file", "Deny"));
    assert.equal(await runs("tightened"), false);
  });

  test("a ready policy is applied as it was previewed", async () => {
    await app.click(button("Ready policies"));
    await app.find(`${DIALOG}//pre`);
    const preview = await app.run('return document.querySelector("pre").textContent');
    await app.click(`${DIALOG}//button[starts-with(normalize-space(), "Apply")]`);
    await app.sees("is in force");
    assert.equal(fs.readFileSync(policyFile, "utf8"), preview);
  });
});
