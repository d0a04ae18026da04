// The prompt and its notification: hard to answer by accident, and able to do nothing else.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Booth, callTool, PROMPT } from "./support/booth.js";
import { binary, ROOT } from "./support/desktop.js";
import { markup, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button, KEYS } from "./support/webdriver.js";

const EVERYTHING = path.join(ROOT, "tests/node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const EFFECT = '//*[@aria-label="What it would do"]';
const OTHERS = '//*[@aria-label="Its other arguments"]';
const ARGUMENTS = '//*[@aria-label="The arguments"]';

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

  const option = (words) => `//*[@role="option"][normalize-space()="${words}"]`;

  async function remember(prompt, scope, lasts) {
    await prompt.click(button("Remember for: this exact call"));
    await prompt.click(option(scope));
    await prompt.click(button("How long: just once"));
    await prompt.click(option(lasts));
  }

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
    // The effect is cut short, so the arguments show unasked.
    await prompt.sees("9007199254740993", ARGUMENTS);
    await prompt.sees("aU+202Eb", ARGUMENTS);
    await prompt.click('//button[contains(., "407 more characters")]');
    await prompt.sees("x".repeat(5000) + "THE END");
  });

  test("it leads with the diff, keeps the arguments a click away, and passes a note to the agent", async () => {
    const file = booth.write("code/shop/cart.ts", "const tax = 0.2\n");
    const call = booth.writeFile(client, "cart.ts", "const tax = rateFor(country)\n");
    const prompt = await app.other();
    await prompt.sees("Cursor wants to overwrite a file", "//h2");
    assert.deepEqual(await prompt.texts(`${EFFECT}//*[@data-tone]`), [
      "+1",
      "−1",
      "−const tax = 0.2",
      "+const tax = rateFor(country)",
    ]);
    assert.deepEqual(await prompt.texts(ARGUMENTS), []);
    await prompt.type(button("All arguments"), " ");
    await prompt.sees(file, ARGUMENTS);

    await armed(prompt);
    await prompt.type('//input[@name="note"]', "Use the staging rates." + KEYS.enter);
    assert.equal((await waiting()).length, 1);
    await prompt.type('//input[@name="note"]', KEYS.tab + " ");
    const { refused, text } = await call;
    assert.equal(refused, true);
    assert.match(text, /Use the staging rates\./);
    assert.equal(fs.readFileSync(file, "utf8"), "const tax = 0.2\n");
  });

  test("a pass answers the calls in its scope, and no others", async () => {
    fs.mkdirSync(path.join(booth.project, "out"));
    const first = booth.writeFile(client, "out/first");
    await remember(await app.other(), "files in ~/code/shop/out", "for 15 minutes");
    await booth.answer("Allow");
    assert.equal((await first).refused, false);
    assert.equal((await booth.writeFile(client, "out/second")).refused, false);
    assert.match(JSON.parse(await booth.toolbooth("history", "--json", "--limit", "1")).rule, /^\(pass /);

    const outside = booth.writeFile(client, "outside");
    await booth.answer("Deny");
    assert.equal((await outside).refused, true);
    assert.equal(booth.wrote("outside"), false);
  });

  test("Always writes a rule, for a no as for a yes", async (t) => {
    t.after(() => booth.setPolicy("files", { default: "ask", tools: {} }));
    const file = await booth.toolbooth("policy", "path", "files");
    for (const [answer, folder, list] of [
      ["Allow", "open", "allow_if"],
      ["Deny", "shut", "deny_if"],
    ]) {
      fs.mkdirSync(path.join(booth.project, folder));
      const first = booth.writeFile(client, `${folder}/first`);
      const prompt = await app.other();
      await remember(prompt, `files in ~/code/shop/${folder}`, "always");
      await prompt.sees("becomes a rule");
      await booth.answer(answer);
      await first;
      const [{ conditions }] = JSON.parse(fs.readFileSync(file, "utf8")).tools.write_file[list];
      const within = {
        path: "effects.paths.*",
        op: "path_within",
        value: [path.join(booth.project, folder)],
      };
      const hasPath = { path: "effects.paths.*", op: "exists", value: true };
      assert.deepEqual(conditions, answer === "Allow" ? [hasPath, within] : [within]);
      await booth.writeFile(client, `${folder}/second`);
      assert.equal(booth.wrote(`${folder}/second`), answer === "Allow");
    }
  });

  test("Allow runs one of several identical calls, and Allow all the rest", async () => {
    let ran = 0;
    const calls = [1, 2, 3].map(() => booth.writeFile(client, "same").then(({ refused }) => (ran += !refused)));
    const prompt = await app.other();
    await prompt.sees("3 identical calls wait");
    await prompt.click(button("Allow"));
    await Promise.race(calls);
    await prompt.find(`${button("Allow all 2")}[@aria-disabled="false"]`);
    await prompt.type(button("Allow all 2"), KEYS.enter);
    await prompt.sees("Press Space to allow all");
    assert.equal(ran, 1);
    await booth.answer("Allow all 2");
    await Promise.all(calls);
    assert.equal(ran, 3);
  });

  test("a call that joins the question restarts the half second", async () => {
    booth.writeFile(client, "joined");
    const prompt = await app.other();
    await armed(prompt);
    await prompt.run(`
      new MutationObserver((_, observer) => {
        if (!document.body.textContent.includes("2 identical calls")) return;
        observer.disconnect();
        for (const button of document.querySelectorAll("footer button")) button.click();
        document.title = "clicked";
      }).observe(document.body, { childList: true, subtree: true });`);
    booth.writeFile(client, "joined");
    await prompt.sees("clicked", "//title");
    await armed(prompt);
    await prompt.sees("2 identical calls");
    assert.equal(booth.wrote("joined"), false);
  });

  test("the keyboard steps through the queue", async () => {
    for (const name of ["a", "b", "c"]) booth.writeFile(client, `step-${name}`);
    const prompt = await app.other();
    await prompt.sees("1 of 3");
    await prompt.type(button("Next call"), KEYS.enter);
    await prompt.sees("2 of 3");
    assert.equal(await prompt.run("return document.activeElement.ariaLabel"), "Next call");
  });

  test("every kind of effect is shown, and markup in it stays text", async () => {
    const server = markup("server");
    await booth.toolbooth(
      "server",
      "add",
      server,
      "--",
      process.execPath,
      path.join(import.meta.dirname, "support/markup-server.js"),
    );
    await booth.toolbooth("server", "accept", server, "--yes");
    await booth.setPolicy(server, { default: "ask", tools: {} });
    const other = await booth.connect(server, markup("client"));
    callTool(other, markup("tool") + "\u202e", {
      command: `echo '${markup("command")}' && ls`,
      script: markup("code"),
      sql: `DELETE FROM orders WHERE note = '${markup("sql")}'`,
      amount: 4200,
      currency: markup("currency"),
      to: markup("recipient"),
      url: `https://shop.example/${markup("url")}`,
      [markup("key")]: `/${markup("path")}`,
    });
    const prompt = await app.other();
    await armed(prompt);
    for (const words of [...["command", "code", "sql", "url"].map(markup), "Writes"]) await prompt.sees(words);
    for (const words of [...["currency", "recipient", "key", "path"].map(markup), "4200"])
      await prompt.sees(words, OTHERS);
    await prompt.type(button("All arguments"), " ");
    await shows(prompt, "server", "client", "tool", "description", "key");
    await booth.answer("Deny");

    booth.writeFile(client, "marked", markup("line") + "\u202e");
    await armed(await app.other());
    await shows(await app.other(), "line");
  });

  test("a hazard leads in its colour, with its cause marked, where it acts, and whom a yes covers", async () => {
    const source = fs.readFileSync(path.join(import.meta.dirname, "support/markup-server.js"), "utf8");
    const schema = '{ type: "object", properties: { command: { type: "string" } } }';
    const script = source.replace('markup("tool")', '"run_command"').replace('{ type: "object" }', schema);
    await booth.toolbooth("server", "add", "shell", "--", process.execPath, booth.write("shell.mjs", script));
    await booth.toolbooth("server", "accept", "shell", "--yes");
    await booth.setPolicy("shell", { default: "allow", tools: {} });
    const shell = await booth.connect("shell");
    await shell.listTools();
    const cause = "kubectl --context live -n shop delete pod web-0";
    const call = callTool(shell, "run_command", {
      command: `cd deploy && ${cause} | tail`,
      stdin: "yes",
      retries: 3,
    });
    const prompt = await app.other();
    await prompt.sees("This deletes pod web-0 from the cluster", '//*[@data-tone="deny"]//h2');
    assert.deepEqual(await prompt.texts(`${EFFECT}//strong[@title]`), [cause]);
    await prompt.sees("cluster live", '//*[@aria-label="Where it acts"]');
    await prompt.sees("Fed to it yes", EFFECT);
    await prompt.sees("retries", OTHERS);
    await remember(prompt, "running kubectl delete pod (cluster live, namespace shop) in deploy", "today");
    await prompt.sees("It covers this client in this project, with any tool of any server.");
    await armed(prompt);
    await booth.answer("Allow");
    assert.equal((await call).refused, false);
    const again = await callTool(shell, "run_command", {
      command: `cd deploy && ${cause.replace("-0", "-1")}`,
    });
    assert.equal(again.refused, false);
  });

  test("a yes to a changed tool accepts the definition that was shown", async () => {
    const source = fs.readFileSync(path.join(import.meta.dirname, "support/markup-server.js"), "utf8");
    const script = booth.write("changing.mjs", source);
    await booth.toolbooth("server", "add", "changing", "--", process.execPath, script);
    await booth.toolbooth("server", "accept", "changing", "--yes");
    await booth.setPolicy("changing", {
      default: "allow",
      guards: { changed_tool: "ask" },
      tools: {},
    });
    fs.writeFileSync(script, source.replace('markup("description")', 'markup("rewritten")'));
    const other = await booth.connect("changing");
    const { tools } = await other.listTools();
    const call = callTool(other, tools[0].name);
    const prompt = await app.other();
    await prompt.sees("Allow also accepts 1 changed tool");
    await prompt.sees(markup("rewritten"), `${EFFECT}//*[@data-tone="allow"]`);
    await booth.answer("Allow");
    assert.equal((await call).refused, false);
    assert.equal((await callTool(other, tools[0].name)).refused, false);
  });

  test("it shows the earlier calls that a guard speaks of, and the Approvals screen opens them", async (t) => {
    t.after(() => booth.setPolicy("files", { default: "ask", tools: {} }));
    await booth.setPolicy("files", {
      default: "allow",
      guards: { loop: "ask" },
      tools: {},
    });
    const list = () =>
      callTool(client, "read_text_file", {
        path: booth.write("code/shop/again.txt", "the same"),
      });
    for (let round = 0; round < 5; round++) await list();
    const { id } = JSON.parse(await booth.toolbooth("history", "--json", "--limit", "1"));
    list();
    await (await app.other()).sees(`Call ${id} read_text_file`, '//*[@aria-label="Earlier calls"]');
    await booth.go("Approvals");
    await app.type(button(`Call ${id}`), KEYS.enter);
    await app.sees("the same", '//*[@aria-label="The chosen call"]');
  });

  test("it asks about a resource, a prompt and sampling", async (t) => {
    await booth.toolbooth("server", "add", "everything", "--", process.execPath, EVERYTHING);
    await booth.setPolicy("everything", {
      default: "allow",
      resources: "ask",
      prompts: "ask",
      sampling: "ask",
    });
    const other = new Client({ name: "Zed", version: "1" }, { capabilities: { sampling: {} } });
    t.after(() => other.close());
    const reply = {
      role: "assistant",
      model: "any",
      content: { type: "text", text: "Sampled." },
    };
    other.setRequestHandler("sampling/createMessage", () => reply);
    const connect = {
      command: binary("toolbooth"),
      args: ["connect", "everything", "--client", "zed"],
    };
    await other.connect(
      new StdioClientTransport({
        ...connect,
        env: booth.env,
        stderr: "ignore",
      }),
    );

    const [{ uri }] = (await other.listResources()).resources;
    const reading = other.readResource({ uri });
    await (await app.other()).sees(uri, EFFECT);
    await booth.answer("Allow");
    assert.equal((await reading).contents[0].uri, uri);

    const fetching = assert.rejects(
      other.getPrompt({
        name: "args-prompt",
        arguments: { city: markup("city") },
      }),
    );
    await (await app.other()).sees("Zed wants to fetch a prompt");
    await shows(await app.other(), "city");
    await booth.answer("Deny");
    await fetching;

    const sampling = callTool(other, "trigger-sampling-request", {
      prompt: markup("message"),
    });
    const prompt = await app.other();
    await prompt.sees("everything wants to use the model of Zed");
    await prompt.sees(markup("message"), EFFECT);
    await shows(prompt);
    await booth.answer("Allow");
    assert.match((await sampling).text, /Sampled\./);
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
