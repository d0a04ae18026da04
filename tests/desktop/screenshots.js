// Fills the real app with real calls, and photographs it: `screenshots.js FOLDER [--dark]`.
// It needs ImageMagick, pngquant, and the fonts Inter and JetBrains Mono.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "./support/agent.js";
import { Booth, CALLS, callTool, PROMPT } from "./support/booth.js";
import { binary, ROOT } from "./support/desktop.js";
import { until } from "./support/wait.js";
import { button } from "./support/webdriver.js";

const SCALE = 2;
const PROTECT = '//button[starts-with(normalize-space(), "Protect 3 servers")]';
const CART = `import type { Cart } from "./types";

export function total(cart: Cart) {
  const tax = 0.2;
  return cart.sum * (1 + tax);
}
`;
const [folder, theme] = process.argv.slice(2);
const booth = new Booth({ scale: SCALE, dark: theme === "--dark" });
// So that commands read as a user's would.
booth.env.PATH = [path.dirname(binary("toolbooth")), path.join(ROOT, "tests/node_modules/.bin"), booth.env.PATH].join(
  ":",
);

/** Saves a window with rounded corners and a shadow. */
async function photograph(title, name) {
  const file = path.resolve(folder, `${name}.png`);
  await booth.run("xdotool", "mousemove", "0", "0");
  await sleep(1500);
  await booth.run("import", "-window", (await booth.windows(title))[0], file);
  const [right, bottom] = (await booth.run("identify", "-format", "%w %h", file)).split(" ").map((size) => size - 1);
  const outline = `roundrectangle 0,0 ${right},${bottom} 26,26`;
  const words = (text) => text.split(" ");
  await booth.run(
    "convert",
    file,
    ...words("+repage -fill none -stroke #8886 -strokewidth 3 -draw"),
    outline,
    ...words("( +clone -alpha transparent -stroke none -fill white -draw"),
    outline,
    ...words(") -alpha set -compose DstIn -composite -compose Over"),
    ...words(
      "( +clone -background black -shadow 22x18+0+12 ) +swap -background none -layers merge +repage -depth 8 -strip",
    ),
    file,
  );
  await booth.run("pngquant", "--force", "--nofs", "--speed=1", "--strip", "--ext=.png", file);
}

/** The gateway's clock is set back, so that a day's calls take seconds. */
const hoursAgo = (hours) => booth.write("clock", `-${hours}h`);

async function startGateway() {
  const clock = { FAKETIME_TIMESTAMP_FILE: hoursAgo(23), FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1" };
  booth.spawn("faketime", "-m -f +0 env -u FAKETIME toolbooth serve --port 0".split(" "), "ignore", clock);
  await until("the gateway", () => booth.toolbooth("status"));
}

function configureClients() {
  const run = (command, ...args) => ({ command, args });
  const write = (file, mcpServers) => booth.write(file, JSON.stringify({ mcpServers }, null, 2));
  write(".claude.json", {
    "agent-loops": run("toolbooth", "demo-server", "notes"),
    everything: run("mcp-server-everything"),
  });
  write(".cursor/mcp.json", { filesystem: run("mcp-server-filesystem", ".") });
}

/** Starts the server as the client's rewritten settings say. */
async function connect(file, server) {
  const client = await booth.connect(server, "agent", JSON.parse(fs.readFileSync(booth.path(file))).mcpServers[server]);
  await client.listTools();
  return client;
}

async function setPolicies() {
  await booth.setPolicy("filesystem", {
    default: "allow",
    tools: {
      write_file: { action: "ask" },
      search_files: { rate_limit: { max: 80, window: 86400, scope: "grant" } },
      move_file: { action: "deny", reason: "Use git mv." },
    },
  });
  await booth.setPolicy("agent-loops", {
    default: "ask",
    hide: ["run_closed_loop"],
    tools: {
      run_loop: { action: "ask" },
      fix_loop: { rate_limit: { max: 10, window: 600, scope: "grant" } },
      start_loop: { action: "deny", reason: "No unattended loops. Propose a plan instead." },
      "repo.run_tests": {},
      read_note: {},
    },
  });
}

async function earlierWork(loops, files) {
  const busy = [9, 14, 19, 12, 6, 2, 0, 0, 0, 0, 0, 3, 8, 16, 24, 20, 9, 13, 27, 22, 17, 21, 14];
  for (const [hour, calls] of busy.entries()) {
    hoursAgo(busy.length - hour);
    for (let number = 0; number < calls; number++) {
      if (number % 3) await callTool(files, "read_text_file", { path: "src/cart.ts" });
      else await callTool(files, "list_directory", { path: "src" });
      if (number % 9 === 8) await callTool(files, "move_file", { source: "src/cart.ts", destination: "cart.ts" });
      if (number % 4 === 1) await callTool(loops, "repo.run_tests", { command: "npm test" });
      if (calls > 20) await callTool(files, "search_files", { path: "src", pattern: "*.ts" });
    }
  }
  hoursAgo(0);
}

async function work(loops, files) {
  const answered = async (answer, call) => Promise.all([call, booth.answer(answer)]);
  await callTool(files, "list_directory", { path: "src" });
  await callTool(files, "read_text_file", { path: "src/cart.ts" });
  await answered("Allow", callTool(loops, "write_note", { name: "plan.txt", text: "Tax depends on the country." }));
  for (let round = 0; round < 7; round++) {
    await callTool(loops, "fix_loop", { maxIterations: 3 + round });
    if (round % 2) await callTool(loops, "repo.run_tests", { command: "npm test -- cart" });
  }
  await answered("Deny", callTool(loops, "delete_note", { name: "plan.txt" }));
  await callTool(loops, "read_note", { name: "plan.txt" });
  await callTool(loops, "start_loop", { description: "Fix every test", tasks: ["cart", "checkout"], branch: "main" });
  await callTool(files, "search_files", { path: "src", pattern: "*.ts" });
}

/** Runs of agents that use their own tools: one that was stopped, and two earlier ones. */
async function runs(loops) {
  const minutesAgo = (minutes) => booth.write("clock", `-${minutes}m`);
  const file = (name) => path.join(booth.project, name);
  const write = (agent, name, content) =>
    agent.call("Write", { file_path: file(name), content }, () => booth.write(`code/shop/${name}`, content));
  for (const [client, folder, minutes, lines] of [
    ["claude-code", "blog", 58, ["ls posts", "npm run build", "git status", "git diff --stat"]],
    ["codex", "api", 44, ["rg TODO", "cargo test", "cargo clippy", "git log -3", "git diff", "cargo fmt"]],
  ]) {
    const project = path.dirname(booth.write(`code/${folder}/README.md`, ""));
    const earlier = new Agent(booth, folder, { client, project });
    for (const [step, command] of lines.entries()) {
      minutesAgo(minutes - 4 * step);
      await earlier.call("Bash", { command });
    }
  }
  const agent = new Agent(booth, "tax");
  const refused = (command) => Promise.all([agent.call("Bash", { command }), booth.answer("Deny")]);
  const steps = [
    () => agent.call("Grep", { pattern: "tax", path: "src" }),
    () => agent.call("Read", { file_path: file("src/cart.ts") }),
    () => agent.call("WebFetch", { url: "https://taxation-customs.example.eu/vat-rates", prompt: "List the rates" }),
    () => write(agent, "src/tax.ts", 'export const rateFor = (country: string) => (country === "DE" ? 0.19 : 0.2);\n'),
    () => write(agent, "src/types.ts", "export type Cart = { sum: number; country: string };\n"),
    () => agent.use(loops, "agent-loops", "repo.run_tests", { command: "npm test -- cart" }),
    () => refused("git fetch && git reset --hard origin/main"),
    () => agent.shell("git status --short"),
    () => agent.shell("mv NOTES.txt NOTES.md"),
    () => agent.use(loops, "agent-loops", "repo.run_tests", { command: "npm test" }),
  ];
  for (const [number, step] of steps.entries()) {
    minutesAgo(2 * (steps.length - number));
    await step();
  }
  hoursAgo(0);
}

try {
  configureClients();
  booth.write("code/shop/src/cart.ts", CART);
  booth.write("code/shop/src/types.ts", "export type Cart = { sum: number };\n");
  booth.write("code/shop/NOTES.txt", "Tax depends on the country.\n");
  const identity = "-c user.name=dev -c user.email=dev@shop.test";
  await booth.run("sh", "-c", `cd code/shop && git init -q && git add . && git ${identity} commit -qm "Add the cart"`);
  await startGateway();
  await booth.start();
  const { app } = booth;
  const [main] = await booth.windows("Toolbooth");
  const resize = (width, height) => booth.run("xdotool", "windowsize", main, `${width * SCALE}`, `${height * SCALE}`);
  await resize(960, 600);
  await app.find(PROTECT);
  await photograph("Toolbooth", "first-run");
  // The policies below are set by command.
  await app.click('//label[contains(., "Turn the lock on")]');
  await app.click(PROTECT);
  await app.click(button("Done"));

  await resize(1200, 820);
  const loops = await connect(".claude.json", "agent-loops");
  const files = await connect(".cursor/mcp.json", "filesystem");
  await connect(".claude.json", "everything");
  await setPolicies();
  await earlierWork(loops, files);
  await runs(loops);

  await booth.go("Built-in tools");
  await app.sees("Checked in");
  await photograph("Toolbooth", "builtin");

  await booth.go("History");
  await app.sees("Codex in api");
  await photograph("Toolbooth", "sessions");
  await app.click('//main//li/button[contains(., "Claude Code in shop")][contains(., "Built-in")]');
  await app.sees("git reset --hard", CALLS);
  await photograph("Toolbooth", "session");
  await app.click('//*[@role="tab"][contains(., "Files changed")]');
  await app.click('//*[@role="tabpanel"]//button[@aria-expanded][contains(., "types.ts")]');
  await app.sees("country: string");
  await photograph("Toolbooth", "session-files");

  await work(loops, files);

  await booth.go("agent-loops");
  await app.sees("7 of 10 used");
  await photograph("Toolbooth", "tools");

  for (let round = 0; round < 4; round++) await callTool(loops, "fix_loop", { maxIterations: 10 });
  await booth.go("Overview");
  await app.sees("Busiest tools");
  await photograph("Toolbooth", "overview");

  await booth.goToCalls();
  await app.click(`${CALLS}[contains(., "start_loop")]`);
  await app.sees("Did not run");
  await app.run("document.activeElement.blur()");
  await photograph("Toolbooth", "history");

  await booth.toolbooth("config", "set", "approval.hold", "50");
  const reset = new Agent(booth, "tax").call("Bash", { command: "git fetch && git reset --hard origin/main" });
  await (await app.other()).find(button("Deny"));
  await photograph(PROMPT, "hazard");
  await Promise.all([reset, booth.answer("Deny")]);

  const content = CART.replace("0.2", "rateFor(cart.country)").replace("\n", '\nimport { rateFor } from "./tax";\n');
  callTool(files, "write_file", { path: path.join(booth.project, "src/cart.ts"), content });
  const prompt = await app.other();
  callTool(loops, "run_loop", { task: "Make the checkout tests pass", maxTurns: 40 });
  await prompt.sees("1 of 2");
  await prompt.find(`${button("Allow")}[@aria-disabled="false"]`);
  await photograph(PROMPT, "prompt");
} finally {
  await booth.stop();
}
