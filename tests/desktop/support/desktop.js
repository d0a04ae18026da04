// A desktop of its own for one test file: display, session bus, window manager, notifications and home folder.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { PATIENCE_MS, until } from "./wait.js";

export const ROOT = path.resolve(import.meta.dirname, "../../..");
export const binary = (name) => path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug", name);

export class Desktop {
  #children = [];

  constructor({ dark = false, scale = 1 } = {}) {
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "booth-")));
    this.scale = scale;
    this.env = {
      PATH: process.env.PATH,
      LANG: "C.UTF-8",
      HOME: this.home,
      TOOLBOOTH_HOME: this.path("state"),
      XDG_RUNTIME_DIR: this.home,
      TMPDIR: this.home,
      GTK_THEME: dark ? "Adwaita:dark" : "Adwaita",
      GDK_SCALE: String(scale),
      NO_AT_BRIDGE: "1",
      // There is no graphics card, and imitating one is slow.
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
    };
  }

  async start() {
    const size = `${1600 * this.scale}x${1000 * this.scale}x24`;
    this.env.DISPLAY =
      ":" + (await firstLine(this.spawn("Xvfb", ["-displayfd", "1", "-noreset", "-screen", "0", size], "pipe")));
    // With no service folders, the bus starts none of this machine's keyrings or portals.
    const bus = this.write(
      "bus.conf",
      `<busconfig><type>session</type><listen>unix:path=${this.path("bus")}</listen><policy context="default">
        <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`,
    );
    this.env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
      this.spawn("dbus-daemon", [`--config-file=${bus}`, "--print-address"], "pipe"),
    );
    // dunst offers a notification's actions through a menu program. This one notes them and picks as it is told.
    const menu = this.write("menu", '#!/bin/sh\ntee "$HOME/offered" | grep -F "$(cat "$HOME/pick")"\n');
    fs.chmodSync(menu, 0o755);
    this.write(".config/dunst/dunstrc", `[global]\nmarkup = full\ndmenu = ${menu}\norigin = top-right\noffset = 0x0\n`);
    this.spawn("openbox", ["--sm-disable"]);
    this.spawn("dunst", []);
    await until("the window manager", () => this.run("xdotool", "get_num_desktops"));
    await until("the notification daemon", () => this.run("dunstctl", "count"));
  }

  path(...parts) {
    return path.join(this.home, ...parts);
  }

  write(name, text) {
    const file = this.path(name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  }

  /** Starts a program in a process group of its own, which `stop` ends. */
  spawn(program, args, stdout = "ignore", env = {}) {
    const log = fs.openSync(this.path("desktop.log"), "a");
    const child = spawn(program, args, {
      env: { ...this.env, ...env },
      cwd: this.home,
      stdio: ["ignore", stdout, log],
      detached: true,
    });
    fs.closeSync(log);
    child.on("error", (error) => console.error(`${program} does not run; scripts/test installs it. ${error.message}`));
    this.#children.push(child);
    return child;
  }

  async run(program, ...args) {
    const { stdout } = await promisify(execFile)(program, args, {
      env: this.env,
      cwd: this.home,
      timeout: PATIENCE_MS,
    });
    return stdout.trim();
  }

  toolbooth(...args) {
    return this.run(binary("toolbooth"), ...args);
  }

  /** The ids of the visible windows with this title. */
  windows(title) {
    // A search fails if any window closes under it, which says nothing of the others, so it is made again.
    return until("a search of the windows", async () => {
      const found = await this.run("xdotool", "search", "--onlyvisible", "--name", `^${title}$`).catch((error) => {
        if (error.code === 1 && !error.stderr) return "";
        throw error;
      });
      return found.split("\n").filter(Boolean);
    });
  }

  /** As its title bar's button does. A busy window manager sometimes misses a simulated Alt+F4. */
  close(window) {
    return this.run("wmctrl", "-i", "-c", window);
  }

  /** Gives the system's file dialog with this title a path. */
  async choose(title, file) {
    const dialog = await until(`the dialog “${title}”`, async () => (await this.windows(title))[0]);
    await this.run("xdotool", "windowactivate", "--sync", dialog, "key", "ctrl+l", "ctrl+a", "type", file);
    await until("the dialog to close", async () => {
      if (!(await this.windows(title)).length) return true;
      await this.run("xdotool", "sleep", "0.5", "key", "Return", "sleep", "0.5");
    });
  }

  async notifications() {
    return Number(await this.run("dunstctl", "count", "displayed"));
  }

  /** Presses a notification's action, and returns the names of all that it offered. */
  async pressNotification(action) {
    this.write("pick", `#${action} `);
    const offered = this.write("offered", "");
    await this.run("dunstctl", "context");
    const menu = await until("the notification's actions", () => fs.readFileSync(offered, "utf8"));
    return [...menu.matchAll(/^#(\w+) /gm)].map((match) => match[1]).sort();
  }

  /** Ends every process, the gateway included, and removes the home folder. */
  async stop() {
    await this.toolbooth("stop").catch(() => {});
    for (const child of this.#children.reverse()) {
      if (!child.pid) continue;
      const running = child.exitCode === null && child.signalCode === null;
      const ended = running && once(child, "exit");
      // Xvfb removes its socket only if it is asked to end.
      killGroup(child.pid, child.spawnfile === "Xvfb" ? "SIGTERM" : "SIGKILL");
      await ended;
    }
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

function killGroup(pid, signal) {
  try {
    process.kill(-pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

async function firstLine(child) {
  for await (const line of createInterface({ input: child.stdout })) return line;
  throw new Error(`${child.spawnfile} ended at its start`);
}
