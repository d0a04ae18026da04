// The little of WebDriver that the tests need. Elements are named by XPath, and every step waits for its element.

import { once } from "node:events";
import { createServer } from "node:net";
import { binary } from "./desktop.js";
import { PATIENCE_MS, until } from "./wait.js";

export const KEYS = {
  enter: "\uE007",
  tab: "\uE004",
  escape: "\uE00C",
  down: "\uE015",
  right: "\uE014",
};

/** The key under which WebDriver passes an element to a script. */
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";

/**
 * The driver works out where an element is, and presses there a moment later. A notice that comes or goes in between
 * moves the element, and the driver still reports success. This keeps such a press from the page, and tells of it.
 */
const WATCH_CLICK = `
  window.endWatch?.();
  const [element, watching] = [arguments[0], new AbortController()];
  let [hasMissed, isReleased] = [false, false];
  function watch(event) {
    if (!event.isTrusted) return;
    if (event.type === "pointerdown") hasMissed = !element.contains(event.target);
    if (event.type === "pointerup") {
      // A menu that the press opened may cover it by now.
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const { clientX: x, clientY: y } = event;
      hasMissed ||= !element.contains(event.target) && (x < left || x > right || y < top || y > bottom);
      isReleased = true;
    }
    if (!hasMissed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    window.addEventListener(type, watch, { capture: true, signal: watching.signal });
  }
  window.endWatch = () => {
    watching.abort();
    return isReleased && !hasMissed;
  };`;

/** Any button with exactly these words or this label. */
export const button = (name) => `//button[normalize-space()="${name}" or @aria-label="${name}"]`;

/** Starts the app under WebKitWebDriver, and returns its main window. */
export async function launch(desktop) {
  const port = await freePort();
  desktop.spawn("WebKitWebDriver", [`--port=${port}`, "--host=127.0.0.1"], "ignore", {
    TAURI_WEBVIEW_AUTOMATION: "true",
  });
  const driver = `http://127.0.0.1:${port}`;
  await until("WebKitWebDriver", () => request("GET", `${driver}/status`));
  const capabilities = {
    alwaysMatch: { "webkitgtk:browserOptions": { binary: binary("toolbooth-desktop"), args: [] } },
  };
  const { sessionId } = await request("POST", `${driver}/session`, { capabilities });
  const session = { url: `${driver}/session/${sessionId}` };
  session.current = await request("GET", `${session.url}/window`);
  return new Window(session, session.current);
}

class Window {
  #session;
  #handle;

  constructor(session, handle) {
    this.#session = session;
    this.#handle = handle;
  }

  async #send(method, route, body) {
    const session = this.#session;
    if (session.current !== this.#handle) {
      await request("POST", `${session.url}/window`, { handle: this.#handle });
      session.current = this.#handle;
    }
    return request(method, session.url + route, body);
  }

  /** Waits for the app's other window. */
  async other() {
    const handle = await until("a second window", async () =>
      (await this.#send("GET", "/window/handles")).find((handle) => handle !== this.#handle),
    );
    return new Window(this.#session, handle);
  }

  /** Runs the body of an async function in the page. */
  run(script, ...args) {
    return this.#send("POST", "/execute/sync", { script: `return (async () => { ${script} })();`, args });
  }

  /** The text of each element that matches now. */
  texts(xpath) {
    return this.run(
      `const found = document.evaluate(arguments[0], document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index).textContent.replace(/\\s+/g, " ").trim());`,
      xpath,
    );
  }

  async #element(xpath) {
    return Object.values(await this.#send("POST", "/element", { using: "xpath", value: xpath }))[0];
  }

  /** As `until`, and a failure says what the window showed instead. */
  async #until(what, probe) {
    try {
      return await until(what, probe);
    } catch (error) {
      error.message += `. The window says: ${await this.texts("//body").catch(String)}`;
      throw error;
    }
  }

  find(xpath) {
    return this.#until(xpath, () => this.#element(xpath));
  }

  sees(words, within = "//body") {
    return this.#until(`“${words}” in ${within}`, async () =>
      (await this.texts(within)).some((text) => text.includes(words)),
    );
  }

  gone(xpath) {
    return this.#until(`${xpath} to go`, async () => (await this.texts(xpath)).length === 0);
  }

  /** One real click, which is tried again only if it missed. */
  click(xpath) {
    return this.#until(`a click on ${xpath}`, async () => {
      const element = await this.#element(`${xpath}[not(@disabled or @aria-disabled="true")]`);
      await this.run(WATCH_CLICK, { [ELEMENT]: element });
      const failure = await this.#send("POST", `/element/${element}/click`, {}).then(() => {}, String);
      // A click may close the window or end the app, and then nothing is left to ask.
      const hasLanded = await this.run("return window.endWatch?.() ?? true").catch(() => true);
      if (!hasLanded) throw new Error(failure ?? "It moved from under the pointer");
      return true;
    });
  }

  /** Types over what a field holds. */
  async fill(xpath, text) {
    await this.type(xpath, KEYS.right);
    await this.run("document.activeElement.select()");
    await this.type(xpath, text);
  }

  /** Focuses the element, and presses keys. */
  async type(xpath, text) {
    await this.#send("POST", `/element/${await this.find(xpath)}/value`, { text }).catch(unlessClosed);
  }
}

/** An answer closes the prompt, which may be sooner than the driver replies. */
function unlessClosed(error) {
  if (error.code !== "no such window") throw error;
}

async function request(method, url, body) {
  const response = await fetch(url, {
    method,
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const { value } = await response.json();
  if (!response.ok) throw Object.assign(new Error(`${value.error}: ${value.message}`), { code: value.error });
  return value;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
