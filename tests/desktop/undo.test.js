// Undo: what the prompt promises, the changed files, and taking them back after a preview.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { Agent } from "./support/agent.js";
import { Booth, CALLS, DIALOG } from "./support/booth.js";
import { accessible, markup, shows } from "./support/screens.js";
import { button, KEYS } from "./support/webdriver.js";

const CHANGES = '//section[@aria-label="Changed files"]';
const MARKED = markup("name").replace("</b>", "");

describe("undo", () => {
  const booth = new Booth();
  const read = (name) => fs.readFileSync(path.join(booth.project, name), "utf8");
  const write = (name, text) => booth.write(`code/shop/${name}`, text);
  const planned = () => app.texts(`${DIALOG}//li`);
  let app, agent;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    await booth.toolbooth("config", "set", "undo.free_megabytes", "0");
    write("cart.ts", "one\ntwo\nthree\nfour\nfive\n");
    write("notes.md", "mine\n");
    write("old.txt", "old\n");
    await booth.run("git", "init", "-q", booth.project);
    agent = new Agent(booth, "run");
  });
  after(() => booth.stop());

  test("the prompt says whether the call can be undone", async () => {
    for (const [line, said] of [
      ["git clean -fd", "Can be undone"],
      ["git push --force origin main", "Cannot be undone. It pushes to another repository."],
    ]) {
      const call = agent.shell(line);
      const prompt = await app.other();
      await prompt.sees(said);
      await accessible(prompt);
      await booth.answer("Deny");
      assert.equal(await call, false);
    }
  });

  test("a call shows its diff without secrets, and is undone and redone", async () => {
    const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
    await agent.call("Bash", { command: "make notes" }, () => write("notes.md", `${markup("text")}\n${token}\n`));
    await booth.goToCalls();
    await app.click(`${CALLS}[contains(., "make notes")]`);
    await shows(app, "text");
    assert.doesNotMatch((await app.texts(CHANGES))[0], new RegExp(token));
    await app.click(button("Undo this call…"));
    await app.click(DIALOG + button("Undo 1 file"));
    await app.sees("Undone", CHANGES);
    assert.equal(read("notes.md"), "mine\n");
    await app.gone(button("Undo this call…"));
    await app.click(button("Redo…"));
    await app.click(DIALOG + button("Redo 1 file"));
    await app.find(button("Undo this call…"));
    assert.match(read("notes.md"), /ghp_/);
  });

  test("one file of a run is undone, and Cancel changes nothing", async () => {
    await agent.call("Bash", { command: "make all" }, () => {
      write("cart.ts", "ONE\ntwo\nthree\nfour\nfive\n");
      write(MARKED, "new\n");
      fs.rmSync(path.join(booth.project, "old.txt"));
    });
    await app.click(button("Sessions"));
    await app.click('//ul[@aria-label="Sessions, newest first"]//button');
    await app.click('//*[@role="tab"][span[normalize-space()="Files changed"]]');
    await app.sees("4 changed files", CHANGES);
    await app.sees(MARKED, CHANGES);
    await app.click(button("cart.ts"));
    await app.sees("+ONE", CHANGES);
    await accessible(app);
    await app.click(button("Undo old.txt"));
    await app.find(DIALOG + button("Undo 1 file"));
    await app.click(DIALOG + button("Cancel"));
    assert.equal(booth.wrote("old.txt"), false);
    await app.click(button("Undo old.txt"));
    await app.click(DIALOG + button("Undo 1 file"));
    await app.sees("Undone", CHANGES);
    assert.deepEqual([read("old.txt"), booth.wrote(MARKED)], ["old\n", true]);
  });

  test("a run is undone as its preview says, or not at all", async () => {
    write("cart.ts", "ONE\ntwo\nthree\nfour\nfive\nmine\n");
    await app.click(CHANGES + button("Undo this run…"));
    await app.find(DIALOG + button("Undo 3 files"));
    write("notes.md", "mine again\n");
    await app.click(DIALOG + button("Undo 3 files"));
    await app.sees("The files have changed since the preview, so nothing was undone", DIALOG);
    await app.find(DIALOG + button("Undo 2 files"));
    assert.equal(booth.wrote(MARKED), true);
    assert.deepEqual(await planned(), [
      "Leave notes.md It has changed since, and the two changes cannot be merged.",
      `Delete ${MARKED}`,
      "Merge cart.ts The edits made since stay.",
    ]);
    await shows(app);
    await accessible(app);
    await app.click(DIALOG + button("Undo 2 files"));
    await app.sees("Undid the changes to 2 files, and left 1");
    assert.deepEqual(
      [read("cart.ts"), read("notes.md"), booth.wrote(MARKED)],
      ["one\ntwo\nthree\nfour\nfive\nmine\n", "mine again\n", false],
    );
  });

  test("no space for saved files turns undo off", async () => {
    await booth.go("Settings");
    await app.fill('//input[@aria-label="Space for saved files, in MiB"]', "0" + KEYS.tab);
    await app.sees("Space for saved files: 0 MiB");
    const call = agent.shell("git clean -fdx");
    await (await app.other()).sees("Undo is turned off.");
    await booth.answer("Deny");
    await call;
  });
});
