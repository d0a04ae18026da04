// GNOME's keyring on the test's own session bus, with its files in the test's home folder.

import { until } from "./wait.js";

const PASSWORD = "password";

export class Keychain {
  #desktop;

  constructor(desktop) {
    this.#desktop = desktop;
  }

  #ask(method, ...values) {
    const service = ["--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];
    return this.#desktop.run(
      "dbus-send",
      "--print-reply",
      ...service,
      `org.freedesktop.Secret.Service.${method}`,
      ...values,
    );
  }

  /** It starts unlocked. */
  async start() {
    this.#desktop.spawn("sh", [
      "-c",
      `printf ${PASSWORD} | gnome-keyring-daemon --foreground --components=secrets --unlock`,
    ]);
    await until("the keyring", async () => (await this.#ask("ReadAlias", "string:default")).includes("/login"));
  }

  /** How many of Toolbooth's it holds. */
  async entries() {
    return (await this.#ask("SearchItems", "dict:string:string:service,Toolbooth")).split("object path").length - 1;
  }

  lock() {
    return this.#ask("Lock", "array:objpath:/org/freedesktop/secrets/collection/login");
  }

  /** The bus starts no services, so until this is called a locked keyring refuses without asking. */
  async allowPrompts() {
    this.#desktop.spawn("/usr/libexec/gcr-prompter", [], "ignore", { GCR_PERSIST: "1" });
    const names = ["--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"];
    await until("the prompter", async () =>
      (await this.#desktop.run("dbus-send", ...names)).includes("SystemPrompter"),
    );
  }

  async answerPrompt() {
    const prompt = await until("the keyring's prompt", async () => (await this.#desktop.windows("Unlock.*"))[0]);
    await this.#desktop.run("xdotool", "windowactivate", "--sync", prompt, "type", PASSWORD);
    await this.#desktop.run("xdotool", "key", "Return");
  }
}
