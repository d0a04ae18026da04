// A server's sandbox: the switch, what it is given, and what was blocked.

import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { Booth, callTool, DIALOG } from "./support/booth.js";
import { ROOT } from "./support/desktop.js";
import { tab } from "./support/listing.js";
import { accessible } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

const SWITCH = button("Confine this server");
const listed = (server) => `//main//button[.//strong[@title="${server}"]]`;
const row = (name) => `//*[@role="group"][@aria-label="${name}"]`;

describe("the sandbox", () => {
  const booth = new Booth();
  const site = http.createServer((_, response) => response.end("the page"));
  let app, host;

  async function open(server) {
    await booth.go("Servers");
    await app.click(listed(server));
    await app.click(tab("Sandbox"));
  }

  before(async () => {
    await booth.start();
    ({ app } = booth);
    await new Promise((ready) => site.listen(0, "127.0.0.1", ready));
    host = `127.0.0.1:${site.address().port}`;
  });
  after(async () => {
    site.close();
    await booth.stop();
  });

  test("the switch proposes the server's folder, and says that a running process is not confined yet", async () => {
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "allow" });
    const client = await booth.connect("files");
    await open("files");
    await app.sees("runs with all your rights");
    await app.click(SWITCH);
    await app.sees("In its command", DIALOG);
    await accessible(app);
    await app.click(`${DIALOG}${button("Confine")}`);
    await app.sees("Sandbox incomplete");
    await app.click(button("Restart server"));
    await app.sees("It is confined, with 1 folder of yours and no host.");
    await booth.writeFile(client, "first");
    assert.ok(booth.wrote("first"));

    await app.click(button("Access: Read and write"));
    await app.click('//*[@role="option"][contains(., "Read only")]');
    await app.click(button("Restart server"));
    await app.sees("It is confined");
    assert.match(JSON.stringify(await booth.writeFile(client, "second")), /read-only/);
    assert.ok(!booth.wrote("second"));
    await accessible(app);
  });

  test("a folder that cannot be given is refused in place, and what was typed stays", async () => {
    const field = '//input[@aria-label="New folder"]';
    await app.fill(field, "~/notes");
    await app.click(button("Add folder"));
    await app.sees("does not exist");
    fs.mkdirSync(path.join(booth.project, "../../notes"));
    await app.click(button("Add folder"));
    await app.click(`${row("~/notes")}${button("Remove")}`);
    await app.gone(row("~/notes"));
  });

  test("a folder is chosen with the system's dialog", async () => {
    await app.click(button("Choose a folder"));
    await booth.choose("Choose a folder", booth.path("notes"));
    await app.find(`${row("~/notes")}${button("Access: Read only")}`);
  });

  test("the record and the list say that it is confined", async () => {
    await app.click(button("Restart server"));
    await app.sees("It is confined");
    await app.click(tab("Record"));
    await app.sees("It is confined, with 2 folders of yours and no host.");
    await booth.go("Servers");
    await app.sees("Confined", listed("files"));
  });

  test("a server that fails in its sandbox shows its last lines, and starts once it has its host", async () => {
    const probe = path.join(ROOT, "tests/tests/sandbox/probe.py");
    await booth.toolbooth(
      "server",
      "add",
      "needy",
      "--env",
      `PROBE_NEEDS=tcp ${host}`,
      "--",
      "/usr/bin/python3",
      probe,
    );
    await open("needy");
    await app.click(SWITCH);
    await app.click(`${DIALOG}${button("Confine")}`);
    await app.sees(`kept it from ${host}`);
    await app.sees("ConnectionRefusedError", "//pre");
    await accessible(app);
    await app.click(`${row(`Blocked: ${host}`)}${button("Allow")}`);
    await app.find(row(host));
    await app.gone("//pre");
  });

  test("a blocked host is shown with Allow, and the switch takes the sandbox away", async () => {
    await booth.toolbooth(
      "server",
      "add",
      "web",
      "--",
      process.execPath,
      path.join(ROOT, "tests/tests/sandbox/fetch.mjs"),
    );
    await booth.setPolicy("web", { default: "allow" });
    await booth.toolbooth("server", "sandbox", "web");
    const client = await booth.connect("web");
    const fetched = async () => JSON.stringify(await callTool(client, "fetch", { url: `http://${host}/` }));
    await open("web");
    assert.match(await fetched(), /ECONNREFUSED/);
    await app.click(`${row(`Blocked: ${host}`)}${button("Allow")}`);
    await app.find(row(host));
    await app.click(button("Restart server"));
    await app.sees("It is confined");
    assert.match(await fetched(), /the page/);

    await app.click(SWITCH);
    await app.click(`${DIALOG}${button("Take it out")}`);
    await until("it is off", () => app.find(`${SWITCH}[@aria-checked="false"]`));
  });

  test("a server that cannot be confined says why, and has no switch", async () => {
    await booth.toolbooth("server", "add", "boxed", "--no-check", "--", "docker", "run", "-i", "image");
    await open("boxed");
    await app.sees("runs in a container");
    await app.gone(SWITCH);
  });

  test("under the lock, a command that loosens it or takes it away waits for the user", async () => {
    const sandbox = async () => JSON.parse(await booth.toolbooth("--json", "server", "sandbox", "files"));
    const earlier = await sandbox();
    await booth.toolbooth("lock", "on");
    const refused = assert.rejects(booth.toolbooth("server", "sandbox", "files", "--off"), /refused there/);
    await (await app.other()).sees("take a server out of its sandbox");
    await booth.answer("Refuse");
    await refused;
    assert.deepEqual(await sandbox(), earlier);

    const loosening = booth.toolbooth("server", "sandbox", "files", "--write", "notes");
    await (await app.other()).sees(`write ${booth.path("notes")}`);
    await booth.answer("Confirm");
    await loosening;
    await open("files");
    await app.find(`${row("~/notes")}${button("Access: Read and write")}`);
  });
});
