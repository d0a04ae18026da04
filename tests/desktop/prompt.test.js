// The prompt and its notification: hard to answer by accident, and able to do nothing else.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Booth, PROMPT } from "./support/booth.js";
import { binary } from "./support/desktop.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

describe("the prompt", () => {
  const booth = new Booth();
  let app, client;

  before(async () => {
    await booth.start();
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "ask", tools: {} });
    ({ app } = booth);
    client = await booth.connect("files");
  });
  afterEach(async () => {
    for (const { id } of await waiting()) await booth.toolbooth("approvals", "deny", String(id));
    await booth.promptClosed();
    await notifications(0);
  });
  after(() => booth.stop());

  async function waiting() {
    const lines = (await booth.toolbooth("approvals", "list", "--json")).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  const notifications = (count) => until(`${count} notifications`, async () => (await booth.notifications()) === count);
  const armed = (prompt) => prompt.find(`${button("Allow")}[@aria-disabled="false"]`);

  /** Waits out the half second in which a notification takes no answer. */
  async function pressNotification(action) {
    await notifications(1);
    await armed(await app.other());
    await sleep(600);
    return booth.pressNotification(action);
  }

  test("it leaves the keyboard where it was", async () => {
    const [main] = await booth.windows("Toolbooth");
    await booth.run("xdotool", "windowactivate", "--sync", main);
    booth.writeFile(client, "focus");
    await until("the prompt", async () => (await booth.windows(PROMPT)).length);
    // Not through WebDriver, which raises the window that it turns to.
    await sleep(1500);
    assert.equal(await booth.run("xdotool", "getwindowfocus"), main);
  });

  test("Enter does not allow, and Space does", async () => {
    const call = booth.writeFile(client, "keys");
    const prompt = await app.other();
    await armed(prompt);
    await prompt.type(button("Allow"), KEYS.enter);
    await prompt.sees("Press Space to allow");
    assert.equal((await waiting()).length, 1);
    await prompt.type(button("Allow"), " ");
    assert.equal((await call).refused, false);
  });

  test("a flood is one window and one notification, and a double click answers once", async () => {
    const calls = ["a", "b", "c"].map((name) => booth.writeFile(client, `flood-${name}`));
    const prompt = await app.other();
    await prompt.sees("1 of 3");
    assert.equal((await booth.windows(PROMPT)).length, 1);
    await notifications(1);

    // The page clicks at the very moment that the next question shows, which no driver is quick enough for.
    await prompt.run(`
      const allow = () => [...document.querySelectorAll("button")].find((button) => button.textContent.includes("Allow"));
      const first = allow();
      new MutationObserver((_, observer) => {
        if (allow() === first) return;
        observer.disconnect();
        allow().click();
        document.title = "clicked again";
      }).observe(document.body, { childList: true, subtree: true });`);
    await prompt.click(button("Allow"));
    await prompt.sees("clicked again", "//title");
    await prompt.sees("1 of 2");
    await prompt.click(button("Deny"));
    await prompt.gone(button("Next call"));
    await booth.answer("Deny");
    assert.equal((await Promise.all(calls)).filter(({ refused }) => !refused).length, 1);
  });

  test("it shows all of the arguments, with exact numbers and invisible characters named", async () => {
    // The official client would round the number, so this call is written by hand.
    const args = `{"amount":9007199254740993,"path":"a\\u202eb","content":"${"x".repeat(5000)}THE END"}`;
    const frames = booth.write(
      "frames",
      '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}\n' +
        '{"jsonrpc":"2.0","method":"notifications/initialized"}\n' +
        `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"write_file","arguments":${args}}}\n`,
    );
    booth.spawn("sh", ["-c", 'tail -f "$1" | "$0" connect files', binary("toolbooth"), frames]);
    const prompt = await app.other();
    await prompt.sees("9007199254740993");
    await prompt.sees("aU+202Eb");
    await prompt.click('//button[contains(., "407 more characters")]');
    await prompt.sees("x".repeat(5000) + "THE END");
  });

  test("it can call nothing but the approval methods", async () => {
    booth.writeFile(client, "confined");
    const prompt = await app.other();
    await armed(prompt);
    const invoke = (command, args) =>
      prompt.run(
        'return __TAURI_INTERNALS__.invoke(...arguments).then(() => "done", (error) => error.message ?? error)',
        command,
        args,
      );
    assert.equal(await invoke("call", { method: "approvals.list", params: {} }), "done");
    assert.match(await invoke("call", { method: "pause", params: { paused: true } }), /can only list and answer/);
    assert.match(await invoke("call", { method: "history.list", params: {} }), /can only list and answer/);
    for (const command of ["quit", "start_gateway", "plugin:window|close", "plugin:event|emit"]) {
      assert.match(await invoke(command, {}), /not allowed/);
    }
    assert.equal(JSON.parse(await booth.toolbooth("status", "--json")).paused, false);
  });

  test("the notification allows", async () => {
    const call = booth.writeFile(client, "notified");
    assert.deepEqual(await pressNotification("Allow"), ["Allow", "Deny"]);
    assert.equal((await call).refused, false);
    assert.equal(booth.wrote("notified"), true);
  });

  test("a call too long for the notification can only be denied there", async () => {
    const call = booth.writeFile(client, "long", "x".repeat(1000));
    assert.deepEqual(await pressNotification("Deny"), ["Deny"]);
    assert.equal((await call).refused, true);
    assert.equal(booth.wrote("long"), false);
  });

  test("an answer on the Approvals screen withdraws the prompt and the notification", async () => {
    const call = booth.writeFile(client, "queued");
    await notifications(1);
    await app.other();
    await booth.go("Approvals");
    await app.click(button("Allow"));
    assert.equal((await call).refused, false);
    await booth.promptClosed();
    await notifications(0);
    await app.sees("Nothing is waiting");
  });
});
