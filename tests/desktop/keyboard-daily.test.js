// A day's use by keyboard alone: the prompt, approvals, the overview, the history and pausing.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, CALLS, callTool, DIALOG, PROMPT } from "./support/booth.js";
import { Keyboard } from "./support/keyboard.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

const DETAIL = '//section[@aria-label="The chosen call"]';

describe("a day by keyboard", () => {
  const booth = new Booth();
  const status = async () => JSON.parse(await booth.toolbooth("status", "--json"));
  const armed = (window) => window.find(`${button("Deny")}[@aria-disabled="false"]`);
  const rows = (count) => until(`${count} calls`, async () => (await app.texts(CALLS)).length === count);
  let app, keys, client;

  before(async () => {
    await booth.start();
    await booth.addFilesystem();
    const tools = { write_file: { action: "ask" }, move_file: { action: "deny" } };
    await booth.setPolicy("files", { default: "allow", tools });
    ({ app } = booth);
    client = await booth.connect("files");
    await callTool(client, "move_file", { source: "quokka", destination: "b" });
    await callTool(client, "list_directory", { path: booth.project });
    keys = new Keyboard(booth);
  });
  after(() => booth.stop());

  /** The keyboard goes along to the screen's title. */
  async function go(screen) {
    await keys.raise("Toolbooth");
    await keys.backTo("Overview");
    await keys.tabTo(new RegExp(`^${screen}`));
    await keys.press("Return");
    await app.sees(screen, "//h1");
  }

  test("the prompt denies with a note, then allows with a pass, and never lands on an answer by itself", async () => {
    const first = booth.writeFile(client, "first");
    const prompt = await app.other();
    await armed(prompt);
    const second = booth.writeFile(client, "second");
    await prompt.sees("1 of 2");
    await accessible(prompt);
    const keys = new Keyboard(booth, prompt);
    await keys.raise(PROMPT);
    await keys.tabTo("Note to the agent");
    await keys.type("Not now.");
    await keys.use("Deny");
    assert.match((await first).text, /Not now\./);

    await keys.isOn("Who asks");
    await keys.select("How long", "for 15 minutes");
    await armed(prompt);
    await keys.tabTo("Allow");
    await keys.pressLast("space");
    assert.equal((await second).refused, false);
    await booth.promptClosed();
    assert.equal((await booth.writeFile(client, "second")).refused, false);
  });

  test("a pass is given and all are revoked, while the focus stays near", async () => {
    await go("Approvals");
    await keys.use("Give a pass");
    await app.find(DIALOG + button("Tool: write_file"));
    await keys.select("How long", "8 hours");
    await accessible(app);
    await keys.use("Give the pass");
    await keys.isOn("Give a pass");
    assert.equal((await booth.writeFile(client, "passed")).refused, false);
    await app.sees("Passes (2)");
    await accessible(app);
    await keys.use("Revoke");
    await app.sees("Passes (1)");
    await keys.isOn("Revoke");
    await keys.press("Return");
    await keys.isOn("Passes");
    assert.equal(await booth.toolbooth("passes", "list", "--json"), "");
  });

  test("a late question is answered on the Approvals screen", async () => {
    await booth.toolbooth("config", "set", "approval.hold", "1");
    await booth.writeFile(client, "late");
    await booth.promptClosed();
    await keys.raise("Toolbooth");
    await keys.press("Left");
    await armed(app);
    await accessible(app);
    await keys.tabTo("Allow");
    await keys.press("space");
    await keys.isOn("See unanswered calls");
    assert.equal((await booth.writeFile(client, "late")).refused, false);
  });

  test("calls are paused, all or some, and the user goes away and comes back", async () => {
    await keys.backTo("Pause all");
    await keys.press("Return");
    await keys.isOn("Resume");
    assert.equal((await status()).paused, true);
    await keys.press("Return");
    await keys.isOn("Pause all");

    await keys.use("Pause some calls");
    await keys.tabTo("Pause files");
    await keys.press("space");
    await app.sees("Paused", DIALOG);
    await accessible(app);
    await keys.press("Escape");
    await keys.isOn("Pause some calls");
    assert.equal((await status()).pauses.length, 1);
    await keys.use("Resume");
    await keys.isOn("Give a pass");
    assert.equal((await status()).pauses.length, 0);

    await keys.backTo("Away");
    await keys.press("Return");
    await keys.isOn("I am back");
    assert.match((await booth.writeFile(client, "away")).text, /away/);
    await keys.press("Return");
    await app.sees("While you were away");
    await keys.tabTo(/^Questions/);
    await keys.press("End");
    await app.sees("1 was stopped");
    await accessible(app);
    await keys.use("Dismiss digest");
    await until("the digest to go", async () => !(await status()).digest);
  });

  test("the overview's table opens a call, and that call its revision", async () => {
    await go("Overview");
    await keys.select("Time", "Last 7 days");
    await keys.use("Show as a table");
    await app.find("//table");
    await accessible(app);
    await keys.use(/^Denied move_file/);
    await keys.isOn("History");
    await app.sees("/tools/move_file/action", DETAIL);
    await accessible(app);
    await booth.setPolicy("files", { default: "allow", tools: {} });
    const { revision } = JSON.parse(await booth.toolbooth("history", "--json", "--decision", "denied"));
    await keys.use(`Revision ${revision}`);
    await app.sees(`Revision ${revision}`, `${DIALOG}//h2`);
    await keys.press("Escape");
  });

  test("the history is searched, filtered, read and exported", async () => {
    await go("History");
    await keys.press("ctrl+f");
    await keys.type("quokka");
    await rows(1);
    await keys.use("Clear");
    await keys.select("Decision", "Ran");
    await rows(5);
    await keys.tabTo("Calls, newest first");
    await keys.press("End");
    await app.sees("list_directory", DETAIL);
    await keys.press("Up");
    await app.sees("second", DETAIL);
    await keys.tabTo("Details");
    await keys.press("Escape");
    await app.gone(DETAIL);
    await keys.isOn("Calls, newest first");

    await keys.backTo("Export");
    await keys.press("Return");
    await keys.select("Format", "CSV");
    await accessible(app);
    await keys.use("Save as…");
    await booth.choose("Save as", booth.path("calls.csv"));
    await app.sees("Exported 5 calls");
    assert.match(fs.readFileSync(booth.path("calls.csv"), "utf8"), /list_directory/);
    await keys.raise("Toolbooth");
    await keys.isOn("Export");
  });

  test("the history is verified, and kept to a span of time", async () => {
    await keys.backTo("Verify");
    await keys.press("Return");
    await app.sees("The history is intact");
    const [link] = await app.texts('//*[@role="alert"]//code');
    assert.match(link, /^[\da-f]{64}$/);
    assert.ok((await booth.toolbooth("history", "verify")).includes(link));
    await keys.use("Hide");
    await keys.isOn("All calls");

    await keys.select("Time", "Between…");
    await keys.isOn("From");
    await keys.type("2020-02-01\t2020-02-28\n");
    await app.sees("No call matches");
    await keys.isOn(/^Time: .*2020/);
    await keys.select("Time", "Between…");
    await keys.tabTo("Before");
    await keys.press("ctrl+a", "BackSpace");
    await keys.use("Show calls");
    await rows(5);
  });

  test("a stopped gateway is started, and the app is quit", async () => {
    await booth.toolbooth("stop");
    await keys.isOn("Start");
    await accessible(app);
    await keys.press("Return");
    await app.sees("Checking calls");
    await keys.backTo("Quit Toolbooth");
    await keys.press("Return");
    await accessible(app);
    await keys.tabTo("Quit");
    await keys.pressLast("Return");
    await until("the app to quit", async () => (await booth.windows("Toolbooth")).length === 0);
    await status();
  });
});
