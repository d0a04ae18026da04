// Under the lock, a command that loosens waits for one confirmation in the app.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Booth, PROMPT } from "./support/booth.js";
import { binary } from "./support/desktop.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

describe("a command under the lock", () => {
  const booth = new Booth();
  let client;

  async function asked(...texts) {
    const prompt = await booth.app.other();
    for (const text of texts) await prompt.sees(text);
    return prompt;
  }

  before(async () => {
    await booth.start();
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "allow", tools: { write_file: { action: "deny" } } });
    await booth.toolbooth("lock", "on");
    client = await booth.connect("files");
  });
  after(() => booth.stop());

  test("changes nothing while it waits, nor once it is refused", async () => {
    const policy = await booth.toolbooth("policy", "show", "files");
    const refused = assert.rejects(booth.toolbooth("policy", "rule", "files", "write_file", "allow"), /Confirm this in the Toolbooth app[^]*refused there/);
    const prompt = await asked("wants to change a policy", "write_file", '"deny"');
    await prompt.find(`${button("Confirm")}[@aria-disabled="false"]`);
    await accessible(prompt);
    await prompt.type(button("Confirm"), KEYS.enter);
    await prompt.sees("Press Space to confirm");
    assert.equal((await booth.writeFile(client, "refused")).refused, true);
    await booth.answer("Refuse");
    await refused;
    assert.equal((await booth.writeFile(client, "refused")).refused, true);
    assert.equal(booth.wrote("refused"), false);
    assert.equal(await booth.toolbooth("policy", "show", "files"), policy);
  });

  test("is withdrawn when its caller leaves", async () => {
    const command = booth.spawn(binary("toolbooth"), ["lock", "off"]);
    await asked("wants to turn the lock off");
    command.kill();
    await booth.promptClosed();
    assert.equal(JSON.parse(await booth.toolbooth("status", "--json")).locked, true);
  });

  test("works as documented after one confirmation, which covers no other", async () => {
    const open = booth.write("open.json", '{"version": "1", "default": "allow"}');
    for (const [words, ...shown] of [
      [["policy", "rule", "files", "write_file", "allow"], "change a policy"],
      [["policy", "set", "trusted", open, "--new"], "change a policy", "trusted", '"default": "allow"'],
      [["config", "set", "history.days", "30"], "change a setting", "history.days"],
      [["passes", "add", "files", "write_file", "--client", "Cursor"], "give a pass", "Cursor"],
      [["grant", "add", "files", "--client", "script"], "give a client a token", "script"],
      [["server", "add", "other", "--no-check", "--env", "MODE=test", "--", "sleep", "9"], "add ", "sleep 9", "MODE=test"],
      [["server", "edit", "other", "--", "false"], "how a server is reached", "false"],
      [["server", "remove", "other"], "remove a server", "other"],
      [["resume"], "let paused calls through"],
    ]) {
      const command = booth.toolbooth(...words);
      await asked(...shown);
      await booth.answer("Confirm");
      await command;
    }
    assert.equal((await booth.writeFile(client, "confirmed")).refused, false);
    assert.equal(booth.wrote("confirmed"), true);
  });

  test("that only tightens or reads asks nothing, and one that comes while the user is away fails at once", async () => {
    await booth.toolbooth("policy", "rule", "files", "write_file", "deny");
    await booth.toolbooth("away");
    await assert.rejects(booth.toolbooth("lock", "off"), /You are away/);
    await booth.toolbooth("back");
    assert.deepEqual(await booth.windows(PROMPT), []);
  });

  test("opens the app if it was quit", async () => {
    await booth.app.click(button("Quit Toolbooth"));
    await booth.quitBy(button("Quit"));
    const command = booth.spawn(binary("toolbooth"), ["lock", "off"]);
    const [window] = await until("the prompt", async () => {
      const found = await booth.windows(PROMPT);
      return found.length && found;
    });
    command.kill();
    process.kill(Number(await booth.run("xdotool", "getwindowpid", window)));
  });
});
