// Editing and disabling a server, its grants, and signing in.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, beforeEach, describe, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Booth, callTool, DIALOG } from "./support/booth.js";
import { define, Listing, select, serveMock, tab, useMockBrowser } from "./support/listing.js";
import { accessible, markup, shows } from "./support/screens.js";
import { button, KEYS } from "./support/webdriver.js";

describe("a server", () => {
  const booth = new Booth();
  const notes = new Listing(booth, "notes");
  let app;

  before(async () => {
    useMockBrowser(booth);
    await booth.start();
    ({ app } = booth);
    notes.list([define("read_note", "Reads a note."), define("delete_note", "Deletes a note.")]);
    await notes.add("--env", "REPLY=first-reply");
  });
  beforeEach(async () => {
    await booth.run("xdotool", "key", "Escape");
    await booth.go("notes");
  });
  after(() => booth.stop());

  const value = async (label) => {
    await app.find(`//input[@aria-label="${label}"]`);
    return app.run(`return document.querySelector('input[aria-label="${label}"]').value`);
  };

  async function callByUrl(url, token, tool) {
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    try {
      await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
      return await notes.runs(client, tool, {});
    } finally {
      await client.close();
    }
  }

  test("a grant's token follows its named policy, is shown once, and ends when rotated or revoked", async () => {
    const guests = booth.write("guests.json", '{"version": "1", "default": "deny", "tools": {"read_note": {}}}');
    await booth.toolbooth("policy", "set", "guests", guests);
    await app.click(tab("Proxy URL"));
    await app.type(button("Add a grant"), KEYS.enter);
    await select(app, "Policy", "guests");
    await app.type('//input[@name="client"]', markup("client") + KEYS.enter);
    const [url, first] = [await value("URL"), await value("Token")];
    await shows(app, "client");
    assert.equal(await callByUrl(url, first, "read_note"), true);
    assert.equal(await callByUrl(url, first, "delete_note"), false);
    await app.click(button("Done"));
    await app.gone('//input[@aria-label="Token"]');

    await app.click(tab("Tools"));
    await app.sees("(policy guests)");
    await app.click(tab("Proxy URL"));
    await app.click(button("Rotate"));
    await app.click(DIALOG + button("Rotate"));
    const second = await value("Token");
    await assert.rejects(callByUrl(url, first, "read_note"));
    assert.equal(await callByUrl(url, second, "read_note"), true);

    await app.click(button("Revoke"));
    await app.click(DIALOG + button("Revoke"));
    await app.sees("Revoked");
    await assert.rejects(callByUrl(url, second, "read_note"));
  });

  test("an edit keeps, replaces or forgets a secret without showing it", async () => {
    async function replyAfter(change) {
      await app.click(button("Edit server"));
      await change();
      await app.click(DIALOG + button("Save"));
      await app.gone(DIALOG);
      return (await callTool(await booth.connect("notes"), "read_note")).text;
    }
    const look = async () => {
      await shows(app);
      assert.doesNotMatch(await app.run("return document.body.innerHTML"), /first-reply/);
    };
    assert.equal(await replyAfter(look), "first-reply");
    assert.equal(await replyAfter(() => app.type("//textarea", "REPLY=second-reply")), "second-reply");
    assert.equal(await replyAfter(() => app.type('//input[@type="checkbox"]', " ")), "Done.");
  });

  test("a remote server's edit keeps its header for the same host, and for no other", async (t) => {
    const [url, other] = [
      await serveMock(t, booth, "remote-server.js", "first"),
      await serveMock(t, booth, "remote-server.js", "other"),
    ];
    const last = (name) =>
      JSON.parse(fs.readFileSync(booth.path(name, "received.jsonl"), "utf8").trim().split("\n").at(-1));
    await booth.toolbooth("server", "add", "remote", "--url", url, "--header", "X-Api-Key: first-key-1234");
    await booth.go("remote");
    async function edit(target) {
      await app.click(button("Edit server"));
      await app.fill('//input[@name="target"]', target);
      assert.doesNotMatch(await app.run("return document.body.innerHTML"), /first-key/);
      await app.click(DIALOG + button("Save"));
      await app.gone(DIALOG);
    }
    await edit(`${url}/v2`);
    assert.deepEqual([last("first").url, last("first").headers["x-api-key"]], ["/mcp/v2", "first-key-1234"]);
    await edit(other);
    assert.equal(last("other").headers["x-api-key"], undefined);
    assert.equal((await callTool(await booth.connect("remote"), "work")).text, "done");
  });

  test("a disabled server runs nothing until it is enabled", async () => {
    const client = await booth.connect("notes");
    await app.type(button("Disable server"), KEYS.enter);
    await app.find(button("Enable"));
    const received = fs.readFileSync(`${notes.file}.calls`, "utf8");
    await Promise.allSettled([callTool(client, "read_note")]);
    assert.equal(fs.readFileSync(`${notes.file}.calls`, "utf8"), received);
    await booth.go("Servers");
    await app.find('//main//li[contains(., "Disabled")]//*[starts-with(@aria-label, "Grade ")]');
    await accessible(app);
    await booth.go("notes");
    await app.click(button("Enable"));
    await app.gone(button("Enable"));
    assert.equal(await notes.runs(await booth.connect("notes"), "read_note", {}), true);
  });

  for (const registered of [false, true]) {
    test(`signing in${registered ? " as a registered app" : ""} lists the tools, and signing out ends that`, async (t) => {
      const name = registered ? "registered" : "open";
      const client = {
        client_id: "my-app",
        application_type: "native",
        token_endpoint_auth_method: "none",
        redirect_uris: ["http://127.0.0.1/callback"],
      };
      const url = await serveMock(t, booth, "protected-server.js", name, registered ? { app: client } : {});
      await booth.toolbooth("server", "add", name, "--url", url);

      await booth.go(name);
      await app.click(button("Sign in…"));
      await shows(app);
      await app.sees(`Sign in to ${name}`, DIALOG);
      if (registered) {
        await app.type('//input[@type="checkbox"]', " ");
        await app.type('//input[@name="id"]', "my-app");
        await accessible(app);
      }
      await app.click(DIALOG + button("Sign in"));
      await app.find('//*[@role="group"][@aria-label="read"]');
      await app.gone(DIALOG);
      assert.equal((await callTool(await booth.connect(name), "read")).text, "done");

      await app.click(button("Sign in or out"));
      await app.click(button("Sign out"));
      await app.sees("Signed out");
      await app.click(button("Refresh tools"));
      await app.sees("Needs sign-in");
    });
  }
});
