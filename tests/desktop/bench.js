// Times the desktop app on Linux: `node tests/desktop/bench.js BINARIES [STATE] [--only=PART,…]`.
//
// BINARIES holds `toolbooth` and `toolbooth-desktop`. STATE is a state folder whose gateway is stopped; a copy of its
// database is used. The parts are `questions`, `frames` and `opening`. The last two drive the window, which a release
// build does not allow. `KEEP=STATE cargo bench -p toolbooth-store` makes a STATE of 1,000,000 calls.

import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Booth, callTool, PROMPT } from "./support/booth.js";
import { binary, Desktop } from "./support/desktop.js";
import { PATIENCE_MS, until } from "./support/wait.js";
import { launch } from "./support/webdriver.js";

const ROUNDS = 5;
const IDLE_SECONDS = 10;
const CALLS_A_SECOND = 1000;
const WATCH_MS = 5000;
const DAY = 86_400_000;
const ASKED = "update_record_3";

const { positionals, values } = parseArgs({ allowPositionals: true, options: { only: { type: "string" } } });
const [binaries, state] = positionals.map((folder) => path.resolve(folder));

const print = (what, figure) => console.log(`${what.padEnd(58)} ${figure}`);
const ms = (time) => `${Math.round(time)} ms`;

function spread(times) {
  const sorted = times.toSorted((one, other) => one - other);
  return `${ms(sorted[sorted.length >> 1])} (median of ${times.length}; worst ${ms(sorted.at(-1))})`;
}

/** Runs `work` on a desktop that has no app yet. */
async function onDesktop(work) {
  const booth = new Booth();
  try {
    await Desktop.prototype.start.call(booth);
    await work(booth);
  } finally {
    await booth.stop();
  }
}

async function connectToServer(booth) {
  const server = path.join(import.meta.dirname, "bench-server.js");
  await booth.toolbooth("server", "add", "bench", "--", process.execPath, server);
  await booth.setPolicy("bench", { default: "allow", tools: { [ASKED]: { action: "ask" } } });
  return booth.connect("bench");
}

/** The time at which `probe` first returned something true. Unlike `until`, it hardly pauses. */
async function timeOf(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(10)) {
    if (await probe().catch(() => false)) return performance.now();
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** The name and the CPU ticks of each live process in a process group. */
function processes(group) {
  return fs.readdirSync("/proc").flatMap((pid) => {
    try {
      const [, name, rest] = /\((.*)\) (.*)/s.exec(fs.readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
      const fields = rest.split(" ");
      const ticks = Number(fields[11]) + Number(fields[12]);
      return Number(fields[2]) === group && fields[0] !== "Z" ? [{ name, ticks }] : [];
    } catch {
      // It is no process, or has just ended.
      return [];
    }
  });
}

async function questions(booth) {
  const client = await connectToServer(booth);
  const monitor = booth.spawn("dbus-monitor", ["interface=org.freedesktop.Notifications,member=Notify"], "pipe");
  let notified;
  createInterface({ input: monitor.stdout }).on("line", (line) => {
    if (line.includes("member=Notify")) notified ??= performance.now();
  });

  /** A blank page has one colour, and a headline's smoothed letters have many. */
  async function isDrawn() {
    const [window] = await booth.windows(PROMPT);
    const headline = ["-crop", "240x24+16+14", "-format", "%k", "info:"];
    return window && Number(await booth.run("import", "-silent", "-window", window, ...headline)) > 8;
  }

  async function ask(place) {
    const times = { notification: [], "prompt's window": [], "prompt, drawn": [] };
    for (let round = 0; round < ROUNDS; round++) {
      // Long enough for the app to have ended what it kept of its last window.
      await sleep(6000);
      notified = undefined;
      const start = performance.now();
      const call = callTool(client, ASKED, { id: round });
      times["prompt's window"].push((await timeOf("the prompt", async () => (await booth.windows(PROMPT))[0])) - start);
      times["prompt, drawn"].push((await timeOf("the prompt's headline", isDrawn)) - start);
      times.notification.push((await until("the notification", () => notified)) - start);
      const { id } = JSON.parse(await booth.toolbooth("approvals", "list", "--json"));
      await booth.toolbooth("approvals", "deny", String(id));
      await Promise.all([call, booth.promptClosed()]);
    }
    for (const [what, all] of Object.entries(times)) print(`Call to ${what}, ${place}`, spread(all));
  }

  async function idle(when) {
    await sleep(7000);
    const ticks = () => processes(app.pid).reduce((sum, { ticks }) => sum + ticks, 0);
    const [tick, before] = [1000 / Number(await booth.run("getconf", "CLK_TCK")), ticks()];
    await sleep(IDLE_SECONDS * 1000);
    print(
      `CPU in ${IDLE_SECONDS} idle seconds in the tray, ${when}`,
      `${ms((ticks() - before) * tick)} (in steps of ${ms(tick)})`,
    );
    print(`Webview processes in the tray, ${when}`, webviews());
  }

  const app = booth.spawn(binary("toolbooth-desktop"), ["--background"]);
  const webviews = () => {
    const names = processes(app.pid).flatMap(({ name }) => (name.startsWith("WebKit") ? name : []));
    return names.length ? `${names.length}: ${names.join(", ")}` : "0";
  };
  await idle("at its start");
  await ask("from the tray");
  await idle("after prompts");
  // A second launch has the first open its window.
  booth.spawn(binary("toolbooth-desktop"), []);
  await until("the main window", async () => (await booth.windows("Toolbooth")).length);
  await ask("with the window open");
  print("Webview processes with the window open", webviews());
}

/** Has the page note its frames, running `eachFrame` in every one. */
async function frameGaps(app, eachFrame = "") {
  const gaps = await app.run(`
    const frame = () => new Promise((next) => requestAnimationFrame(() => next(performance.now())));
    const times = [await frame()];
    while (times.at(-1) - times[0] < ${WATCH_MS}) {
      ${eachFrame}
      times.push(await frame());
    }
    return times.slice(1).map((time, index) => time - times[index]);`);
  return `${ms(Math.max(...gaps))} (${Math.round(gaps.length / (WATCH_MS / 1000))} frames a second)`;
}

async function frames(booth) {
  const client = await connectToServer(booth);
  const app = (booth.app = await launch(booth));
  await booth.goToCalls();
  await app.sees("No calls yet");
  print("Longest frame gap in History, idle", await frameGaps(app));

  const start = performance.now();
  let [sent, ended] = [0, 0];
  const flood = setInterval(() => {
    while (sent < ((performance.now() - start) * CALLS_A_SECOND) / 1000 && sent - ended < 200) {
      callTool(client, "get_record_0", { id: sent, path: `src/file${sent++}.ts` }).then(() => ended++, console.error);
    }
  }, 5);
  try {
    await app.sees("get_record_0", "//main");
    const [from, before] = [performance.now(), ended];
    const gap = await frameGaps(app);
    const rate = Math.round(((ended - before) * 1000) / (performance.now() - from));
    print(`Longest frame gap in History at ${rate} calls a second`, gap);
  } finally {
    clearInterval(flood);
  }
  await until("the last call", () => ended === sent);

  await booth.go("bench");
  await app.sees("_record_", "//main");
  await app.run(`window.list = [...document.querySelectorAll("main *")].find(
    (element) => element.scrollHeight > 10_000 && getComputedStyle(element).overflowY === "scroll")`);
  await sleep(1000);
  const gap = await frameGaps(app, "list.scrollTop += 40;");
  print(`Longest frame gap in 500 tools, scrolling ${await app.run("return list.scrollTop")} px`, gap);
}

async function opening(booth) {
  if (!state) return console.log("Name a state folder to time how History and Overview open.");
  fs.mkdirSync(booth.env.TOOLBOOTH_HOME, { mode: 0o700, recursive: true });
  for (const name of ["toolbooth.db", "toolbooth.db-wal"].filter(
    (name, wal) => !wal || fs.existsSync(path.join(state, name)),
  )) {
    fs.copyFileSync(path.join(state, name), path.join(booth.env.TOOLBOOTH_HOME, name), fs.constants.COPYFILE_FICLONE);
  }
  const [newest] = (await booth.toolbooth("history", "--json", "--limit", "1")).split("\n");
  if (!newest) throw new Error(`${state} has no calls in its history.`);
  const app = (booth.app = await launch(booth));
  const screens = { History: '[role="option"]', Overview: '[aria-label="Calls over time"]' };
  for (const [screen, content] of Object.entries(screens)) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await booth.go("Approvals");
      await sleep(1000);
      const time = await app.run(
        `const [screen, content] = arguments;
        const start = performance.now();
        [...document.querySelectorAll("nav button")].find((button) => button.textContent.includes(screen)).click();
        while (!document.querySelector("main " + content)) await new Promise(requestAnimationFrame);
        // A timer set in a frame runs once that frame is painted.
        await new Promise(setTimeout);
        return performance.now() - start;`,
        screen,
        content,
      );
      times.push(time);
    }
    print(`Click to ${screen}, drawn`, spread(times));
  }

  // As the screens send them: from the page, through the shell, to the gateway and back.
  const { client, server, tool, time } = JSON.parse(newest);
  const list = (filter) => ["history.list", { limit: 100, ...filter }];
  const edges = Array.from({ length: 31 }, (_, day) => Date.now() - (30 - day) * DAY);
  const queries = {
    "History, one client": list({ client }),
    "History, one server's tool": list({ server, tool }),
    "History, stopped calls": list({ decision: ["limited", "denied", "rejected", "unanswered"] }),
    "History, until a day before the newest": list({ until: new Date(time) - DAY }),
    "History, a search for a tool's name": list({ search: tool }),
    "History, a search for three letters": list({ search: tool.slice(0, 3) }),
    "History, a search that finds nothing": list({ search: "nosuchword" }),
    "History, a search within two filters": list({ search: tool, client, decision: "denied" }),
    "History, the filters' menus": ["history.values", {}],
    "Overview, 30 days": ["history.overview", { edges }],
  };
  await booth.go("Approvals");
  for (const [what, [method, params]] of Object.entries(queries)) {
    const { times, rows } = await app.run(
      `const [method, params, rounds] = arguments;
      const times = [];
      let reply;
      while (times.length < rounds) {
        const start = performance.now();
        reply = await __TAURI_INTERNALS__.invoke("call", { method, params });
        times.push(performance.now() - start);
      }
      return { times, rows: reply.length ?? null };`,
      method,
      params,
      ROUNDS,
    );
    print(what + (rows === null ? "" : ` (${rows} rows)`), spread(times));
  }
}

const PARTS = { questions, frames, opening };
const wanted = values.only?.split(",") ?? Object.keys(PARTS);
const isBuilt = (name) => fs.existsSync(path.join(binaries, name));
if (!binaries || !["toolbooth", "toolbooth-desktop"].every(isBuilt) || !wanted.every((part) => part in PARTS)) {
  console.error(`Usage: node tests/desktop/bench.js BINARIES [STATE] [--only=${Object.keys(PARTS)}]`);
  console.error("BINARIES is a folder with toolbooth and toolbooth-desktop, such as target/debug.");
  process.exit(2);
}

// The tests' support finds the binaries in a target folder's `debug`.
const target = (process.env.CARGO_TARGET_DIR = fs.mkdtempSync(path.join(tmpdir(), "bench-")));
fs.symlinkSync(binaries, path.join(target, "debug"));
try {
  for (const part of wanted) await onDesktop(PARTS[part]);
} finally {
  fs.rmSync(target, { recursive: true });
}
