// Fills the real app with real calls, and photographs it: `screenshots.js FOLDER [--dark]`.

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Booth, CALLS, callTool, PROMPT } from "./support/booth.js";
import { binary, ROOT } from "./support/desktop.js";
import { button } from "./support/webdriver.js";

const SCALE = 2;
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
}

async function addServers() {
  await booth.toolbooth("server", "add", "agent-loops", "--", "toolbooth", "demo-server", "notes");
  await booth.toolbooth("server", "add", "everything", "--", "mcp-server-everything");
  await booth.toolbooth("server", "add", "filesystem", "--", "mcp-server-filesystem", ".");
  await booth.setPolicy("filesystem", { default: "allow", tools: { write_file: { action: "ask" } } });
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

async function work(loops, files) {
  const answered = async (answer, call) => Promise.all([call, booth.answer(answer)]);
  booth.write("code/shop/src/cart.ts", "export const tax = 0.2;\n");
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

try {
  await booth.start();
  const { app } = booth;
  await booth.run("xdotool", "windowsize", (await booth.windows("Toolbooth"))[0], `${1120 * SCALE}`, `${782 * SCALE}`);
  await addServers();
  const loops = await booth.connect("agent-loops", "claude-code");
  const files = await booth.connect("filesystem", "cursor");
  await work(loops, files);

  await booth.go("agent-loops");
  await app.sees("7 of 10 used");
  await photograph("Toolbooth", "tools");

  for (let round = 0; round < 4; round++) await callTool(loops, "fix_loop", { maxIterations: 10 });
  await booth.go("History");
  await app.click(`${CALLS}[contains(., "start_loop")]`);
  await app.sees("Did not run");
  await app.run("document.activeElement.blur()");
  await photograph("Toolbooth", "history");

  await booth.toolbooth("config", "set", "approval.hold", "50");
  const content =
    "export function total(cart: Cart) {\n  const tax = rateFor(cart.country);\n  return cart.sum * (1 + tax);\n}";
  callTool(files, "write_file", { path: "src/cart.ts", content });
  const prompt = await app.other();
  callTool(loops, "run_loop", { task: "Make the checkout tests pass", maxTurns: 40 });
  await prompt.sees("1 of 2");
  await prompt.find(`${button("Allow")}[@aria-disabled="false"]`);
  await photograph(PROMPT, "prompt");
} finally {
  await booth.stop();
}
