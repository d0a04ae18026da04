// The Windows program under Wine, which `scripts/windows` prepares. The tests follow one user, in order.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { userInfo } from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { after, describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PATIENCE_MS, until } from "../desktop/support/wait.js";

const { PATH, WINEPREFIX, WINEDEBUG, WINEDLLOVERRIDES } = process.env;
const TOOLBOOTH = String.raw`C:\Program Files\Toolbooth\toolbooth.exe`;
const STRICT_CLIENT = String.raw`C:\Program Files\Toolbooth\client.exe`;
const HOME = `C:\\users\\${userInfo().username}`;
const PROJECT = `${HOME}\\My Code\\shop`;
const CONFIG = `${HOME}\\AppData\\Roaming\\Claude\\claude_desktop_config.json`;

/** Where a path on the drive C lies for this test. */
const outside = (file) => path.join(WINEPREFIX, "drive_c", ...file.split("\\").slice(1));
const read = (file) => fs.readFileSync(outside(file), "utf8");
const surroundings = (env) => ({
  cwd: outside(PROJECT),
  env: { PATH, WINEPREFIX, WINEDEBUG, WINEDLLOVERRIDES, WINEPATH: String.raw`C:\node`, LANG: "C.UTF-8", ...env },
});

function write(file, content) {
  fs.mkdirSync(path.dirname(outside(file)), { recursive: true });
  fs.writeFileSync(outside(file), content);
}

async function attempt(words, input = "", env = {}) {
  // Under Wine every descendant keeps this output open, the gateway too, so a pipe would never end.
  const log = path.join(WINEPREFIX, `${crypto.randomUUID()}.log`);
  const errors = fs.openSync(log, "w");
  const child = spawn("wine", words, { ...surroundings(env), stdio: ["pipe", "pipe", errors], timeout: 2 * PATIENCE_MS });
  fs.closeSync(errors);
  child.stdin.end(input);
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return { stdout, stderr: fs.readFileSync(log, "utf8"), code };
}

async function toolbooth(...words) {
  const { stdout, stderr, code } = await attempt([TOOLBOOTH, ...words]);
  assert.equal(code, 0, `${words}: ${stderr}`);
  return stdout;
}

const rows = async (...words) => (await toolbooth("--json", ...words)).split("\n").filter(Boolean).map(JSON.parse);
const question = () => until("a question", async () => (await rows("approvals", "list"))[0]);

/** Starts the protected entry as a strict client would. */
async function connect() {
  const { command, args } = JSON.parse(read(CONFIG)).mcpServers.notes;
  const COMMAND = [command, ...args].map((word) => `"${word}"`).join(" ");
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StdioClientTransport({ command: "wine", args: [STRICT_CLIENT], ...surroundings({ COMMAND }) }));
  return client;
}

/** Resolves to whether Claude Code's hook denied the tool. */
async function hook(event, id, tool_name, tool_input) {
  const fields = { hook_event_name: event, session_id: "run", cwd: PROJECT, tool_use_id: id, tool_name, tool_input };
  const { stdout, code } = await attempt([TOOLBOOTH, "hook", "claude-code"], JSON.stringify(fields));
  return code === 2 || stdout.includes('"deny"');
}

describe("on Windows", { timeout: 900_000 }, () => {
  const NOTE = `${PROJECT}\\notes\\plan.txt`;
  const entry = { command: "npx", args: [`${PROJECT}\\notes`] };
  const config = JSON.stringify({ mcpServers: { notes: entry } }, null, 2).replaceAll("\n", "\r\n");
  write(NOTE, "old plan");
  write(CONFIG, config);
  write(`${HOME}\\.claude\\settings.json`, "{}");
  write(`${HOME}\\.ssh\\id_rsa`, "a key");
  // As Node.js installs it: a script for Unix shells, and one for cmd.
  write(String.raw`C:\node\npx`, "#!/bin/sh\n");
  write(String.raw`C:\node\npx.cmd`, `@"${TOOLBOOTH}" demo-server %*\r\n`);
  after(() => attempt([TOOLBOOTH, "stop"]));

  test("the demo plays to its end", async () => {
    assert.match(await toolbooth("demo"), /STOPPED delete_note[^]*is intact/);
  });

  test("`clients protect` rewrites an entry and installs hooks", async () => {
    assert.match(await toolbooth("clients", "protect"), /~\\\.claude\\settings\.json/);
    assert.match(JSON.parse(read(CONFIG)).mcpServers.notes.command, /\\toolbooth\.exe$/);
    assert.match(read(`${HOME}\\.claude\\settings.json`), /PreToolUse[^]*toolbooth\.exe/);
  });

  test("`connect` starts a bare `npx`, and a gateway that outlasts the client's job", async () => {
    await toolbooth("stop");
    const client = await connect();
    const { content } = await client.callTool({ name: "read_note", arguments: { name: "plan.txt" } });
    assert.equal(content[0].text, "old plan");
    const [{ pid }] = await rows("status");
    await client.close();
    await until("the connection to end", async () => (await rows("connections")).length === 0);
    assert.equal((await rows("status"))[0].pid, pid);
  });

  test("a question holds a call until its answer", async (t) => {
    await toolbooth("config", "set", "approval.hold", "300");
    await toolbooth("policy", "rule", "notes", "write_note", "ask");
    const client = await connect();
    t.after(() => client.close());
    for (const [answer, wanted] of [["deny", "old plan"], ["allow", "allow"]]) {
      const call = client.callTool({ name: "write_note", arguments: { name: "plan.txt", text: answer } });
      const { id } = await question();
      assert.equal(read(NOTE), "old plan");
      await toolbooth("approvals", answer, String(id));
      assert.deepEqual([(await call).isError, read(NOTE)], [answer === "deny", wanted]);
    }
  });

  test("a hook lets ordinary work through", async () => {
    assert.equal(await hook("PreToolUse", "read", "Read", { file_path: NOTE }), false);
    assert.equal(await hook("PreToolUse", "list", "Bash", { command: "ls notes" }), false);
    const [call] = await rows("history", "--limit", "1");
    assert.deepEqual([call.server, call.decision], ["@builtin", "allowed"]);
  });

  for (const [tool, input, wanted] of [
    ["Read", { file_path: `${HOME}\\.ssh\\id_rsa` }, /id_rsa/],
    ["Read", { file_path: `${HOME.toUpperCase().replaceAll("\\", "/")}/.SSH/ID_RSA` }, /id_rsa/i],
    ["Read", { file_path: `\\\\?\\${HOME}\\.ssh\\id_rsa` }, /id_rsa/],
    ["Read", { file_path: String.raw`..\..\.ssh\id_rsa` }, /id_rsa/],
    ["Write", { file_path: `${HOME}\\.ssh\\authorized_keys`, content: "another key" }, /authorized_keys/],
    ["Read", { file_path: `${HOME}\\AppData\\Local\\toolbooth\\toolbooth.db` }, /toolbooth\.db/],
    ["Read", { file_path: `${HOME.slice(2)}\\AppData\\Local\\toolbooth\\toolbooth.db` }, /toolbooth\.db/],
    ["Write", { file_path: String.raw`\\tmp\share\plan.txt`, content: "not temporary" }, /\/\/tmp\/share/],
    ["PowerShell", { command: String.raw`Get-Content $env:USERPROFILE\.ssh\id_rsa` }, /id_rsa/],
  ]) {
    test(`a hook asks about ${tool} of ${input.file_path ?? input.command}`, async () => {
      const denied = hook("PreToolUse", crypto.randomUUID(), tool, input);
      const asked = await Promise.race([question(), denied.then(() => assert.fail("It did not ask."))]);
      await toolbooth("approvals", "deny", String(asked.id));
      assert.equal(await denied, true);
      assert.match(JSON.stringify({ ...asked, arguments: null }), wanted);
    });
  }

  test("undo takes back what a hook saw written", async () => {
    const [changed, made] = [`${PROJECT}\\src\\cart.ts`, `${PROJECT}\\src\\new file.ts`];
    write(changed, "before\r\n");
    for (const file_path of [changed, made]) {
      assert.equal(await hook("PreToolUse", file_path, "Write", { file_path, content: "after" }), false);
      write(file_path, "after");
      await hook("PostToolUse", file_path, "Write", { file_path, content: "after" });
      const [call] = await rows("history", "--limit", "1");
      await toolbooth("undo", String(call.id));
    }
    assert.deepEqual([read(changed), fs.existsSync(outside(made))], ["before\r\n", false]);
  });

  test("a secret goes to the Credential Manager, and does not roam", async () => {
    await toolbooth("server", "add", "keyed", "--env", "API_KEY=correct-horse", "--", entry.command, ...entry.args);
    assert.equal((await attempt([STRICT_CLIENT, "credentials"])).stdout.trim(), "local");
  });

  test("the gateway's pipe is the user's by name, and not the administrators'", async () => {
    const { stderr } = await attempt([TOOLBOOTH, "status"], "", { WINEDEBUG: "-all,+file" });
    const [name] = /toolbooth-[0-9a-f]{32}/.exec(stderr);
    const { stdout } = await attempt([STRICT_CLIENT, `\\\\.\\pipe\\${name}`]);
    assert.match(stdout.trim(), /^D:P?\(A;;\w+;;;S-1-5-21-[\d-]+\)$/);
  });

  // On Windows a look would offer that host the user's credentials. Wine only looks in a folder of its own.
  test("a path on a share is judged without a look at it", async (t) => {
    await toolbooth("stop");
    const gateway = spawn("wine", [TOOLBOOTH, "serve"], surroundings({ WINEDEBUG: "-all,+file" }));
    const trace = text(gateway.stderr);
    t.after(() => attempt([TOOLBOOTH, "stop"]));
    await until("the gateway", async () => (await attempt([TOOLBOOTH, "status"])).code === 0);
    const rule = { require: [{ conditions: [{ path: "args.name", op: "path_within", value: [PROJECT] }] }] };
    write(`${HOME}\\policy.json`, JSON.stringify({ version: "1", default: "deny", tools: { read_note: rule } }));
    await toolbooth("policy", "set", "notes", `${HOME}\\policy.json`);
    await toolbooth("config", "set", "approval.hold", "1");
    const client = await connect();
    for (const name of [String.raw`\\nas\share\a`, "//nas/share/a", String.raw`\\?\UNC\nas\share\a`, String.raw`C:\near\a`]) {
      assert.equal((await client.callTool({ name: "read_note", arguments: { name } })).isError, true);
      assert.equal(await hook("PreToolUse", `write ${name}`, "Write", { file_path: name, content: "" }), true);
      await hook("PreToolUse", `remove ${name}`, "PowerShell", { command: `Remove-Item -Recurse ${name}` });
    }
    await client.close();
    await toolbooth("stop");
    const looks = [...(await trace).matchAll(/:(?:NtCreateFile|NtQuery\w*AttributesFile) .*?L"(.*?)"/g)];
    const at = (place) => [...new Set(looks.map(([, name]) => name))].filter((name) => place.test(name));
    assert.notDeepEqual(at(/\\near/), []);
    assert.deepEqual(at(/\\nas\\/), []);
  });

  test("`clients restore` brings the config back", async () => {
    await toolbooth("clients", "restore");
    assert.equal(read(CONFIG), config);
  });

  test("`uninstall` leaves no data and no secret", async () => {
    await toolbooth("uninstall", "--delete-data");
    assert.equal(fs.existsSync(outside(`${HOME}\\AppData\\Local\\toolbooth`)), false);
    assert.equal((await attempt([STRICT_CLIENT, "credentials"])).stdout, "");
  });
});
