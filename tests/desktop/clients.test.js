// The Clients screen, on real settings files.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Booth, DIALOG } from "./support/booth.js";
import { button } from "./support/webdriver.js";

describe("clients", () => {
  const booth = new Booth();
  const secret = "ghp_" + "a1B2c3D4e5".repeat(4).slice(0, 36);
  const entries = (file) =>
    JSON.parse(fs.readFileSync(file, "utf8")).mcpServers;
  let app, cursor, project;

  before(async () => {
    await booth.start();
    ({ app } = booth);
    cursor = booth.configure(".cursor/mcp.json", ["files", "other"], {
      env: { GITHUB_TOKEN: secret },
    });
    project = booth.configure("code/blog/.mcp.json", ["blog"]);
    await booth.go("Clients");
  });
  after(() => booth.stop());

  test("one entry is protected after a preview, and its secret is pointed out but never shown", async () => {
    await app.sees("Secret in plain text: variable GITHUB_TOKEN");
    await app.click(button("Protect files"));
    await app.sees("connect", DIALOG);
    assert.equal(
      (await app.run("return document.body.innerHTML")).includes(secret),
      false,
    );
    assert.equal(entries(cursor).files.command, process.execPath);
    await app.click(DIALOG + button("Protect"));
    await app.sees("1 of 2 servers goes around");
    await app.sees("Protected after a restart");
    assert.ok(entries(cursor).files.args.includes("connect"));
    assert.equal(entries(cursor).other.command, process.execPath);
  });

  test("one click moves the secret to the keychain", async () => {
    await app.click(button("Move to keychain: the secrets of files"));
    await app.sees("Its secrets are stored in a file that only you can read");
    assert.notEqual(entries(cursor).files.env.GITHUB_TOKEN, secret);
  });

  test("hooks are installed after a preview, and Codex's wait for the user's trust", async () => {
    booth.write(".codex/config.toml", "");
    await booth.go("Settings");
    await booth.go("Clients");
    await app.click(button("Install the hooks of Codex"));
    await app.sees("PreToolUse", DIALOG);
    assert.equal(fs.existsSync(booth.path(".codex/hooks.json")), false);
    await app.click(DIALOG + button("Protect"));
    await app.click(DIALOG + button("Close"));
    await app.sees("Waiting for your trust");
    await app.click(button("Remove the hooks of Codex"));
    await app.click(DIALOG + button("Restore"));
    await app.find(button("Install the hooks of Codex"));
    assert.equal(fs.existsSync(booth.path(".codex/hooks.json")), false);
    fs.rmSync(booth.path(".codex"), { recursive: true });
  });

  test("a project folder is added with the system's dialog, and all is protected", async () => {
    await app.click(button("Add project folder"));
    await booth.choose("Choose a folder", booth.path("code/blog"));
    await app.sees("~/code/blog/.mcp.json");
    await app.click(button("Protect all"));
    await app.click(DIALOG + button("Protect"));
    await app.sees("Every server that was found is protected");
    assert.ok(entries(project).blog.args.includes("connect"));
  });

  test("two servers are merged", async () => {
    await app.click(button("Merge…"));
    for (const [role, name] of Object.entries({
      Remove: "blog",
      Keep: "files",
    })) {
      await app.click(button(`${role}: Choose…`));
      await app.click(`//*[@role="option"][normalize-space()="${name}"]`);
    }
    await app.click(DIALOG + button("Merge"));
    await app.sees("Merged blog into files");
    assert.ok(entries(project).blog.args.includes("files"));
  });

  test("a file that no client is known to read is chosen and protected", async () => {
    const file = booth.configure("tools/agent.json", ["stray"]);
    await app.click(button("Choose a file…"));
    await booth.choose("Choose a file", file);
    await app.sees("Protect 1 server?");
    await app.click(DIALOG + button("Protect"));
    await app.find('//section[contains(@aria-label, "~/tools/agent.json")]');
    assert.ok(entries(file).stray.args.includes("connect"));
  });

  test("a file that git tracks is protected by a copy, and stays as it is", async () => {
    const own = booth.write(
      ".claude.json",
      JSON.stringify({ projects: { [booth.path("code/team")]: {} } }),
    );
    const tracked = booth.configure("code/team/.mcp.json", ["team"]);
    const original = fs.readFileSync(tracked, "utf8");
    for (const words of [["init"], ["add", "."]])
      execFileSync("git", words, {
        cwd: booth.path("code/team"),
        stdio: "ignore",
      });
    await booth.go("Settings");
    await booth.go("Clients");
    await app.click(button("Protect team"));
    await app.click(DIALOG + button("Protect"));
    await app.click(DIALOG + button("Close"));
    await app.sees("Claude Code takes a protected copy in its place");
    assert.equal(fs.readFileSync(tracked, "utf8"), original);
    assert.match(fs.readFileSync(own, "utf8"), /"connect"/);
  });

  test("a file that cannot be read is named with its cause", async () => {
    booth.write(".gemini/settings.json", '{"mcpServers": {');
    await booth.go("Settings");
    await booth.go("Clients");
    await app.sees("A client's settings cannot be read");
    await app.find(
      '//section[contains(@aria-label, ".gemini")]//*[@role="alert"]',
    );
  });

  test("Restore puts a moved secret back", async () => {
    await app.click(button("Restore files"));
    await app.click(DIALOG + button("Restore"));
    await app.find(button("Protect and move to keychain: the secrets of files"));
    assert.equal(entries(cursor).files.env.GITHUB_TOKEN, secret);
  });
});
