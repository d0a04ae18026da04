// What a client's bare environment and a strict issuer mean for the real app.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Booth, callTool, DIALOG, PROMPT, tool } from "./support/booth.js";
import { binary } from "./support/desktop.js";
import { serveMock, useMockBrowser } from "./support/listing.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

describe("remote servers and bare clients", () => {
  const booth = new Booth();

  before(() => {
    useMockBrowser(booth);
    return booth.start();
  });
  after(() => booth.stop());

  test("an app that was registered with localhost signs in", async (t) => {
    const { app } = booth;
    const url = await serveMock(t, booth, "own-issuer.js", "wiki", { host: "localhost" });
    await booth.toolbooth("server", "add", "wiki", "--url", url);
    await booth.go("wiki");
    await app.click(button("Sign in…"));
    await app.click(`${DIALOG}//label[contains(., "Use an app that I registered")]`);
    await app.fill('//input[@name="id"]', "mine");
    await app.click(`${DIALOG}//label[contains(., "registered with localhost")]`);
    await app.sees("http://localhost:PORT/callback");
    await app.click(DIALOG + button("Sign in"));
    await app.find(tool("read"));
    const page = new URL(fs.readFileSync(booth.path("visited"), "utf8"));
    assert.equal(page.searchParams.get("client_id"), "mine");
    assert.equal((await callTool(await booth.connect("wiki"), "read")).text, "done");
  });

  test("a gateway that a client started without a display opens the app for a question", async () => {
    await booth.addFilesystem();
    await booth.setPolicy("files", { default: "ask" });
    await booth.app.click(button("Quit Toolbooth"));
    await booth.quitBy(button("Quit"));
    await booth.toolbooth("stop");
    await booth.run("dunstctl", "close-all");

    const unset = ["DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"].flatMap((name) => ["-u", name]);
    const command = { command: "env", args: [...unset, binary("toolbooth"), "connect", "files"] };
    const call = booth.writeFile(await booth.connect("files", "Codex", command), "summoned");
    const window = await until("the prompt", async () => (await booth.windows(PROMPT))[0]);
    const pid = Number(await booth.run("xdotool", "getwindowpid", window));
    await until("the notification", () => booth.notifications());
    // It takes no answer in its first half second.
    await sleep(1000);
    await booth.pressNotification("Deny");
    assert.equal((await call).refused, true);
    assert.equal(booth.wrote("summoned"), false);
    process.kill(pid);
  });
});
