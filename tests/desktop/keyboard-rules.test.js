// The tools list, the builder and the policy editor by keyboard alone, with axe on each screen and dialog on the way.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, callTool, DIALOG, tool } from "./support/booth.js";
import { Keyboard } from "./support/keyboard.js";
import { define, Listing } from "./support/listing.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

const EDITOR = "The policy's text";

describe("rules by keyboard", () => {
  const booth = new Booth();
  const shop = new Listing(booth, "shop");
  const runs = (name, args) => shop.runs(client, name, args);
  const saved = (pattern) => until(`${pattern} in the policy`, async () => pattern.test(await shop.policy()));
  let app, keys, client;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    const items = Array.from({ length: 99 }, (_, index) => define(`get_item_${index}`, "Gets an item."));
    items[77] = define("get_item_77", "Gets an item.", { path: { type: "string" } });
    shop.list([...items, define("refund_payment", "Refunds a payment.", { amount: { type: "number" } })]);
    await shop.add();
    await booth.setPolicy("shop", { default: "allow" });
    await booth.setPolicy("@all", { default: "allow", hazards: { outside_project: "off" } });
    client = await booth.connect("shop");
    keys = new Keyboard(booth);
    await keys.raise("Toolbooth");
    await keys.use(/^shop/);
  });
  after(() => booth.stop());

  test("the arrows reach every line of a long list, and Tab leaves it", async () => {
    await keys.tabTo("Search tools");
    await keys.press("Down");
    await keys.isOn(/^get_item_0 /);
    await keys.tabTo(/^get_item_14 /);
    await keys.press("Next", "Down");
    await keys.isOn(/^get_item_23 /);
    await keys.press("End");
    await keys.isOn(/^refund_payment /);
    await keys.press("Tab", "Tab");
    await keys.moveTo("Deny", "Right");
    await keys.press("space");
    await app.sees("A tool without a rule is now denied");
    assert.equal(await runs("get_item_0"), false);
    await keys.use("Undo");
    await app.sees("Undone");
    assert.equal(await runs("get_item_0"), true);
    await keys.backTo(/^refund_payment /);
    await keys.press("Home");
    await keys.isOn(/^get_item_0 /);
  });

  test("a tool is limited, denied with a reason, and given back to the default", async () => {
    await keys.press("Down", "Tab");
    await keys.moveTo("Limit", "Right");
    await keys.press("space");
    await app.sees("0 of 10 used", tool("get_item_1"));
    await keys.tabTo("Most calls");
    await keys.fill("1\n");
    await keys.select("Window", "hour");
    await saved(/3600/);
    assert.deepEqual([await runs("get_item_1"), await runs("get_item_1")], [true, false]);

    // Tab lands on what is chosen, and Down keeps the column.
    await keys.backTo("Limit");
    await keys.moveTo("Deny", "Right");
    await keys.press("Down");
    await until("the next line", () => app.run('return document.activeElement.closest("[aria-label=get_item_2]")'));
    await keys.press("space");
    await app.find(`${tool("get_item_2")}//input`);
    await keys.tabTo("Reason");
    await keys.type("Not today.\n");
    await saved(/Not today/);
    assert.match((await callTool(client, "get_item_2")).text, /Not today\./);
    await accessible(app);

    await keys.backTo(/^Remove the rule/);
    await keys.press("Return");
    await app.sees("now follows the default");
    await keys.isOn(/./);
    assert.equal(await runs("get_item_2"), true);
  });

  test("a condition is built and deleted", async () => {
    await keys.press("ctrl+f");
    await keys.type("refund");
    await keys.press("Down");
    await keys.isOn(/^refund_payment /);
    await keys.press("Return");
    await app.find(button("Add a condition"));
    await keys.use("Add a condition");
    await keys.isOn("Value");
    await keys.type("50");
    await keys.select("Effect", "Deny if");
    await accessible(app);
    await keys.use("Save");
    await keys.isOn("Add a condition");
    assert.deepEqual(
      [await runs("refund_payment", { amount: 50 }), await runs("refund_payment", { amount: 51 })],
      [true, false],
    );
    await app.sees("Denied if amount is more than 50", tool("refund_payment"));
    await accessible(app);

    await keys.backTo("Delete this condition");
    await keys.press("Return");
    await keys.isOn("Add a condition");
    assert.equal(await runs("refund_payment", { amount: 51 }), true);
  });

  test("a path is kept to a folder from the picker", async () => {
    const docs = booth.path("docs");
    fs.mkdirSync(docs);
    await keys.press("ctrl+f");
    await keys.fill("item_77");
    await keys.press("Down");
    await keys.isOn(/^get_item_77 /);
    await keys.press("Return");
    await app.find(tool("get_item_77") + button("Add a condition"));
    await keys.use("Add a condition");
    await keys.select("Effect", "Deny unless");
    await keys.use("Remove the project");
    await keys.isOn("Add a folder");
    await keys.use("Choose…");
    await booth.choose("Choose a folder", docs);
    await app.sees(docs, DIALOG);
    await keys.isOn("Choose…");
    await keys.use("Save");
    await app.sees(`Denied unless path is inside ${docs}`, tool("get_item_77"));
    assert.equal(await runs("get_item_77", { path: `${docs}/a` }), true);
    assert.equal(await runs("get_item_77", { path: `${booth.project}/a` }), false);
    await keys.backTo("Delete this condition");
    await keys.press("Return");
    await app.gone(button("Delete this condition"));
  });

  test("a group is set at once, and a ready policy applied and undone", async () => {
    await keys.press("ctrl+f");
    await keys.fill("item");
    await keys.use("Group by risk");
    await keys.tabTo("Allow");
    await keys.moveTo("Deny", "Right");
    await keys.press("space");
    await app.sees("Each of 99 tools is now denied");
    assert.deepEqual([await runs("get_item_98"), await runs("refund_payment")], [false, true]);

    const before = await shop.policy();
    await keys.backTo("Ready policies");
    await keys.press("Return");
    await app.find(`${DIALOG}//pre`);
    await accessible(app);
    await keys.use(/^Apply /);
    await app.sees("policy is in force");
    await keys.isOn("Ready policies");
    assert.notEqual(await shop.policy(), before);
    await keys.press("ctrl+z");
    await app.sees("Undone");
    assert.equal(await shop.policy(), before);
  });

  test("the editor is entered and left both ways, and its text is tried and saved", async () => {
    await keys.backTo("Tools");
    await keys.moveTo("Policy", "Right");
    await app.sees("No mistakes");
    await keys.tabTo(EDITOR);
    await keys.fill('{"version": "1", "default": "allow", "hide": ["refund_paymant"]}');
    await app.sees("Warning, line 1");
    await keys.use(/^Warning, line 1/);
    await keys.isOn(EDITOR);
    await keys.type('"refund_payment"');
    await app.sees("No mistakes");

    await keys.use(/^Tool: /);
    await keys.press("End");
    await keys.isOn("refund_payment");
    await accessible(app);
    await keys.press("Return");
    await keys.use("Try");
    await app.sees("The tool would be hidden");
    await keys.backTo("Save");
    await keys.press("Return");
    await app.sees("Saved.");
    await keys.isOn(/./);
    assert.equal(await runs("get_item_98"), true);
    await assert.rejects(callTool(client, "refund_payment"), { code: -32602 });
  });

  test("a revision is compared and restored", async () => {
    await keys.tabTo("Try a call");
    await keys.moveTo("Revisions", "Right");
    await keys.use(/^\d+ Undone/);
    await keys.isOn("What it changed");
    await keys.moveTo("Against another", "Right");
    await keys.select("From", "Revision 3");
    await app.sees('−{"version":"1","default":"allow"}', DIALOG);
    await accessible(app);
    await keys.use("Restore");
    await app.sees("is back in force");
    await keys.isOn(/Undone/);
    assert.equal(await runs("get_item_98"), false);
  });

  test("when the file changes under unsaved text, either one is kept", async () => {
    const policy = (action, note) => `{"version": "1", "default": "${action}"} // ${note}`;
    async function overtake(mine, theirs) {
      await keys.tabTo(EDITOR);
      await keys.fill(mine);
      await app.sees("Not saved");
      fs.writeFileSync(await booth.toolbooth("policy", "path", "shop"), theirs);
      await app.sees("changed while you were typing");
      await keys.isOn(EDITOR);
      await keys.backTo("See the change");
      await keys.press("Return");
      await app.sees(theirs, DIALOG);
    }
    await keys.backTo(EDITOR);
    await overtake(policy("allow", "mine"), policy("deny", "theirs"));
    await keys.use("Keep my text");
    await app.gone(DIALOG);
    await keys.isOn("Copy the file's path");
    await keys.press("ctrl+s");
    await saved(/mine/);
    await app.gone(button("Discard"));
    assert.equal(await runs("get_item_98"), true);

    await overtake(policy("allow", "again"), policy("deny", "others"));
    await keys.press("Escape");
    await keys.isOn("See the change");
    await keys.backTo("Discard");
    await keys.press("Return");
    await app.sees("Your changes are discarded");
    await keys.isOn(/./);
    const text = `return document.querySelector(".editor").shadowRoot.querySelector(".cm-line").textContent`;
    assert.equal(await app.run(text), policy("deny", "others"));
    assert.equal(await runs("get_item_98"), false);
  });

  test("a preset becomes a draft, and that a named policy", async () => {
    await keys.backTo("Start from…");
    await keys.press("Return");
    await app.find(`${DIALOG}//pre`);
    await accessible(app);
    await keys.use("Use this draft");
    await keys.isOn("Start from…");
    await app.sees("Not saved");
    await keys.backTo(/^Policy: /);
    await keys.select("Policy", "New named policy…");
    await keys.isOn("Name");
    await accessible(app);
    await keys.type("guests\n");
    await keys.isOn("Policy: guests");
    assert.match(await booth.toolbooth("policy", "show", "guests"), /Balanced/);
  });
});
