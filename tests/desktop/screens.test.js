// Every screen, filled by a server that writes markup: it stays text, and axe finds nothing serious.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { Booth, CALLS, callTool, DIALOG } from "./support/booth.js";
import { markup, shows } from "./support/screens.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

for (const dark of [false, true]) {
  describe(dark ? "dark screens" : "light screens", () => {
    const booth = new Booth({ dark });
    const server = markup("server");
    let app;

    before(async () => {
      await booth.start();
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
      ({ app } = booth);
    });
    after(() => booth.stop());

    test("the theme follows the system's", async () => {
      assert.equal(await app.run('return matchMedia("(prefers-color-scheme: dark)").matches'), dark);
      assert.equal(await app.run("return document.documentElement.dataset.theme"), dark ? "dark" : "light");
    });

    test("the servers, and a server's tabs and dialogs", async () => {
      await booth.go("Servers");
      await shows(app, "server");
      await app.click(button("Add server"));
      await app.type('//input[@name="name"]', "fails");
      await app.type('//input[@name="command"]', `sh -c 'echo "${markup("fault")}" >&2; exit 1'`);
      await app.click(DIALOG + button("Add"));
      await shows(app, "fault");
      await app.click(button("Cancel"));
      await booth.go(server);
      await shows(app, "tool", "description");
      await app.sees("</b>U+202E");
      await app.click(button("Ready policies"));
      await app.find(`${DIALOG}//pre`);
      await shows(app);
      await app.click(button("Cancel"));
      await app.click(button("Connect a client"));
      await app.find("//pre");
      await shows(app, "server");
      await booth.connect(server);
      await app.click(button("Log"));
      await shows(app, "log");
    });

    test("the notification, the prompt, the approvals and the history", async () => {
      const client = await booth.connect(server, markup("client"));
      // The notice about the tool's hidden characters may still be up.
      await booth.run("dunstctl", "close-all");
      const call = callTool(client, markup("tool") + "\u202e", { [markup("key")]: markup("value") });
      await until("the notification", () => booth.notifications());
      await shows(await app.other(), "server", "client", "tool", "description", "key", "value");
      await booth.go("Approvals");
      await shows(app, "client", "tool", "key", "value");

      // dunst lists a notification only once it has been dismissed.
      await booth.run("dunstctl", "close");
      const [notification] = JSON.parse(await booth.run("dunstctl", "history")).data[0];
      assert.match(notification.body.data, /&lt;b&gt;value/);
      assert.doesNotMatch(notification.message.data, /<img|<b>(client|tool|server|key|value)|\u202e/);

      await booth.answer("Allow");
      await call;
      await booth.goToCalls();
      await app.click(CALLS);
      await shows(app, "client", "tool", "key", "value", "result");
    });

    test("the first run, the clients, the pauses and the settings", async () => {
      const entry = { command: "node", args: [markup("command")], env: { API_TOKEN: "hunter2-hunter2" } };
      booth.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { [markup("entry")]: entry } }));
      await booth.go("Clients");
      await shows(app, "entry", "command");
      await app.click(button("Protect all"));
      await app.click(DIALOG + button("Preview"));
      await app.sees("connect", DIALOG);
      await shows(app);
      await app.click(button("Cancel"));
      await app.click(button("Pause some calls"));
      await app.click(`${DIALOG}//*[@role="switch"]`);
      await app.sees("Paused", DIALOG);
      await shows(app, "server");
      await app.click(button("Done"));
      await booth.go("Settings");
      await app.click(button("Run checks"));
      await app.sees("Fine");
      await shows(app);
      await booth.toolbooth("server", "remove", server);
      await booth.go("Get started");
      await shows(app, "entry");
      await app.click(button("Protect 1 server"));
      await app.sees("Restart your clients");
      await shows(app);
    });

    test("the content security policy stops a script that did get in", async () => {
      const ran = await app.run(`
        document.head.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
        return window.ran === true;`);
      assert.equal(ran, false);
    });
  });
}
