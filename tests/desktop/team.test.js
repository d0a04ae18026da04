// A team in the app: joining in Settings, its locked rules, and leaving, judged by what becomes of real calls.
// With SCREENSHOTS set to a folder, it also photographs each step.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { Booth, callTool, DIALOG, PROMPT, tool } from "./support/booth.js";
import { define, Listing } from "./support/listing.js";
import { accessible, markup, shows } from "./support/screens.js";
import { button, KEYS } from "./support/webdriver.js";

const PASSWORD = "walnut-tide-7";
const RULES = '//section[@aria-labelledby="team"]';

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

describe("a team", () => {
  const booth = new Booth();
  const shop = new Listing(booth, "payments");
  const [file, secret, published] = ["baseline.json", "team.key", "team.pub"].map((name) => booth.path(name));
  const runs = (name, args = {}) => shop.runs(client, name, args);
  const field = (name) => `${DIALOG}//input[@name="${name}"]`;
  let app, client, port;

  async function publish(serial, extra = {}) {
    const large = { conditions: [{ path: "args.amount", op: "gt", value: 500 }] };
    const baseline = {
      version: "1",
      team: { name: "shop", serial, expires: "2999-06-30", redis: `redis://127.0.0.1:${port}` },
      default: "allow",
      hazards: { publish: "deny", rewrite_remote: "ask" },
      tools: {
        delete_customer: { action: "deny" },
        refund: { deny_if: [large], limits: [{ counter: "refunds", window: 3600, max: 2, scope: "team" }] },
        ...extra,
      },
    };
    fs.writeFileSync(file, JSON.stringify(baseline));
    await booth.run("minisign", "-S", "-s", secret, "-m", file);
  }

  async function photograph(name, title = "Toolbooth") {
    if (!process.env.SCREENSHOTS) return;
    const [window] = await booth.windows(title);
    await booth.run("import", "-window", window, path.join(process.env.SCREENSHOTS, `team-${name}.png`));
  }

  before(async () => {
    await booth.start();
    ({ app } = booth);
    port = await freePort();
    const flags = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", PASSWORD];
    booth.spawn("redis-server", flags);
    await booth.run("minisign", "-G", "-W", "-s", secret, "-p", published);
    await publish(1);
    shop.list([
      define("refund", "Refunds a payment.", { amount: { type: "number" } }),
      define("delete_customer", "Deletes a customer."),
      define("run_command", "Runs a shell command.", { command: { type: "string" } }),
    ]);
    await shop.add();
    await booth.setPolicy("payments", { default: "allow" });
    client = await booth.connect("payments");
  });
  after(() => booth.stop());

  test("is joined in Settings, and a wrong key changes nothing", async () => {
    await booth.go("Protections");
    await app.sees("Hazards");
    assert.doesNotMatch((await app.texts("//body"))[0], /team/i);
    await booth.go("Settings");
    await app.click(button("Join…"));
    await app.fill(field("source"), file);
    await app.fill(field("key"), `RWwrong${KEYS.enter}`);
    await app.sees("not a minisign public key", DIALOG);
    await accessible(app);
    await photograph("join");
    assert.equal(await runs("delete_customer"), true);

    await app.fill(field("key"), fs.readFileSync(published, "utf8").trim().split("\n")[1]);
    await app.click(DIALOG + button("Join"));
    await app.sees("In the team shop");
    assert.equal(await runs("delete_customer"), false);
  });

  test("takes the password for its shared limits", async () => {
    await app.sees("needs a password");
    assert.doesNotMatch((await app.texts("//body"))[0], /toolbooth team/);
    assert.equal(await runs("refund", { amount: 5 }), false);
    await app.click(button("Give a password…"));
    await app.fill(field("password"), PASSWORD + KEYS.enter);
    await app.find(button("Change password…"));
    await app.gone('//*[@role="alert"][contains(., "password")]');
    const ran = [];
    for (const amount of [501, 5, 6, 7]) ran.push(await runs("refund", { amount }));
    assert.deepEqual(ran, [false, true, true, false]);
    await accessible(app);
    await photograph("settings");
  });

  test("shows its rules locked, and each row that they override says so", async () => {
    await app.click(button("See its rules"));
    for (const words of ["Locked", "delete_customer: Every call is denied", "for the whole team"]) {
      await app.sees(words, RULES);
    }
    assert.deepEqual(await app.texts(`${RULES}//button | ${RULES}//input`), []);
    const publishing = tool("Publishing and deploying");
    await app.sees("Your team denies it", publishing);
    await app.click(publishing + button("Off"));
    await app.sees("your team still denies it");
    assert.equal(await runs("run_command", { command: "npm publish" }), false);
    await accessible(app);
    await photograph("protections");
    await app.fill('//input[@aria-label="Shell line"]', `npm publish${KEYS.enter}`);
    await app.sees("as your team has set it: it is denied");

    await booth.go("payments");
    await app.sees("your team's rule comes first", tool("refund"));
    await app.sees("denied by your team", tool("delete_customer"));
    await app.sees("Team shop: Every call is denied", tool("delete_customer"));
    await photograph("tools");
  });

  test("asks each time, with nothing to remember", async () => {
    const call = callTool(client, "run_command", { command: "git push --force" });
    const prompt = await app.other();
    await prompt.sees("Your team asks about this each time");
    assert.doesNotMatch((await prompt.texts("//body"))[0], /Remember/);
    await photograph("prompt", PROMPT);
    await booth.answer("Deny");
    assert.equal((await call).refused, true);
  });

  test("says that an altered baseline was refused, and takes a newer one", async () => {
    await booth.go("Settings");
    fs.appendFileSync(file, " ");
    await app.click(button("Sync now"));
    await app.sees("does not match its signature");
    await app.click(button("Dismiss"));
    await booth.go("Protections");
    await app.sees("Serial 1 stays in force");
    await photograph("refused");
    await booth.go("Settings");
    await publish(2, { [markup("tool")]: { action: "ask" } });
    await app.click(button("Sync now"));
    await app.sees("Serial 2, expires");
    await app.gone('//*[@role="alert"][contains(., "signature")]');
    await booth.go("Protections");
    await shows(app, "tool");
  });

  test("is left after a confirmation", async () => {
    await booth.go("Settings");
    await app.click(button("Leave…"));
    await app.click(DIALOG + button("Cancel"));
    assert.equal(await runs("delete_customer"), false);
    await app.click(button("Leave…"));
    await app.click(DIALOG + button("Leave"));
    await app.find(button("Join…"));
    assert.equal(await runs("delete_customer"), true);
  });
});
