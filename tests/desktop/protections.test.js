// The Protections screen, judged by what becomes of the next real call.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Booth, DIALOG, tool } from "./support/booth.js";
import { define, Listing, select } from "./support/listing.js";
import { accessible } from "./support/screens.js";
import { button, KEYS } from "./support/webdriver.js";

describe("the protections screen", () => {
  const booth = new Booth();
  const shell = new Listing(booth, "shell");
  /** The server only notes a line, and runs none. */
  const runs = (command) => shell.runs(client, "run_command", { command });
  let app, client;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    shell.list([define("run_command", "Runs a shell command.", { command: { type: "string" } })]);
    await shell.add();
    await booth.setPolicy("shell", { default: "allow" });
    client = await booth.connect("shell");
    assert.equal(await runs("pwd"), true);
    await booth.go("Protections");
  });
  after(() => booth.stop());

  const tries = (line) => app.fill('//input[@aria-label="Shell line"]', line + KEYS.enter);

  test("a hazard is denied, turned off and put back", async () => {
    const publishing = tool("Publishing and deploying");
    const choose = async (action) => {
      await app.click(publishing + button(action));
      await app.find(`${publishing}${button(action)}[@aria-checked="true"]`);
    };
    await choose("Deny");
    await tries("npm publish");
    await app.sees("Publishing and deploying: it is denied");
    await accessible(app);
    assert.equal(await runs("npm publish"), false);

    await booth.go("shell");
    await app.sees("hazards can deny", tool("run_command"));
    await booth.go("Protections");
    await app.sees("1 call in 7 days", publishing);
    await choose("Off");
    assert.equal(await runs("npm publish"), true);
    await app.click(button("Undo"));
    await app.find(`${publishing}${button("Deny")}[@aria-checked="true"]`);
    assert.equal(await runs("npm publish"), false);
  });

  test("a hazard that is only logged is counted too", async () => {
    const rewriting = tool("Rewriting shared history");
    await app.click(rewriting + button("Log"));
    await app.find(`${rewriting}${button("Log")}[@aria-checked="true"]`);
    assert.equal(await runs("git push --force"), true);
    await booth.go("shell");
    await booth.go("Protections");
    await app.sees("1 call in 7 days", rewriting);
  });

  test("a rule for all servers is built without syntax, shows in a tool's row, and is deleted", async () => {
    const words = "Denied if a file that it touches is inside ~/tax";
    await app.click(button("Add a rule"));
    await app.type('//input[@aria-label="Add a folder"]', "~/tax");
    await accessible(app);
    await app.click(DIALOG + button("Save"));
    await app.sees(words);
    await tries("cat ~/tax/2026.txt");
    await app.sees("Your rule: it is denied");
    await tries("ls");
    await app.sees("Nothing here stops it");
    assert.deepEqual([await runs("cat ~/tax/2026.txt"), await runs("ls")], [false, true]);

    await booth.go("shell");
    await app.sees(`All servers: ${words}`, tool("run_command"));
    await booth.go("Protections");
    await app.click(button("Delete this rule"));
    await app.gone(button("Delete this rule"));
    assert.equal(await runs("cat ~/tax/2026.txt"), true);
  });

  test("a list of commands is denied wherever they stand in a line", async () => {
    await app.click(button("Add a rule"));
    await select(app, "Rule", "Never run these commands");
    await app.type('//input[@aria-label="Add a command"]', "curl, git push");
    await app.click(DIALOG + button("Save"));
    await app.sees("Denied if it runs curl or git push");
    assert.deepEqual([await runs("git add . && git push 2>&1"), await runs("ls *.ts")], [false, true]);
  });
});
