// Drives a window with the display's own key events, as someone without a mouse would. Keys have xdotool's names.

/* global window, document, getComputedStyle */

import assert from "node:assert/strict";
import { until } from "./wait.js";

/** More stops than any screen has. */
const MAX_STOPS = 80;

/** Runs in the page: counts the keys that reach it. */
function listen() {
  if (window.keysSeen !== undefined) return window.keysSeen;
  const count = ({ key }) => ["Shift", "Control", "Alt"].includes(key) || window.keysSeen++;
  window.addEventListener("keydown", count, true);
  return (window.keysSeen = 0);
}

/** Runs in the page: the focused control's name, and what keeps its focus from being seen. */
function describeFocus() {
  let element = document.activeElement;
  while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  if (element === document.body) return null;
  const byId = (id) => document.getElementById(id);
  const option = byId(element.getAttribute("aria-activedescendant"));
  const shown = option ?? element;
  const name =
    shown.getAttribute("aria-label") ??
    (byId(shown.getAttribute("aria-labelledby")) ?? shown.labels?.[0] ?? shown).textContent;

  const outlined = (one) => {
    const { outlineStyle, outlineWidth } = getComputedStyle(one);
    return outlineStyle !== "none" && parseFloat(outlineWidth) > 0;
  };
  const host = element.getRootNode().host;
  const ringed =
    outlined(element) ||
    (host && outlined(host)) ||
    (option && (outlined(option) || option.hasAttribute("data-highlighted")));
  const { left, top, right, bottom } = (host ?? shown).getBoundingClientRect();
  const uncovered = [0.1, 0.5, 0.9].some((down) => {
    const above = document.elementFromPoint((left + right) / 2, top + (bottom - top) * down);
    return (host ?? shown).contains(above);
  });
  let opaque = true;
  for (let one = shown; one; one = one.parentElement) opaque &&= getComputedStyle(one).opacity !== "0";
  const flaw = !ringed ? "has no focus ring" : !uncovered || !opaque ? "is out of sight" : null;
  return { name: name.replace(/\s+/g, " ").trim(), flaw };
}

const matches = (wanted, name) => (wanted instanceof RegExp ? wanted.test(name) : wanted === name);

/** A control is named by its label or else its words: the whole of them, or a regular expression. */
export class Keyboard {
  #desktop;
  #window;

  constructor(desktop, window = desktop.app) {
    this.#desktop = desktop;
    this.#window = window;
  }

  /** Gives the keyboard to the window with this title, as Alt+Tab would. */
  async raise(title) {
    const id = await until(`the window “${title}”`, async () => (await this.#desktop.windows(title))[0]);
    await this.#desktop.run("xdotool", "windowactivate", "--sync", id);
    await until("the keyboard", () => this.#window.run("return document.hasFocus()"));
  }

  /** Presses keys such as "Return", "space", "Escape", "Down" or "shift+Tab", and waits until the page has had them. */
  press(...keys) {
    return this.#send(keys.length, "key", ...keys);
  }

  /** For a key that closes the window, which then cannot say that it had it. */
  pressLast(key) {
    return this.#desktop.run("xdotool", "key", key);
  }

  /** A line end in `text` is the Enter key. */
  async type(text) {
    for (const part of text.split(/(\n)/).filter(Boolean)) {
      await (part === "\n" ? this.press("Return") : this.#send(part.length, "type", "--", part));
    }
  }

  /** Types over what the focused field holds. */
  async fill(text) {
    await this.press("ctrl+a");
    await this.type(text);
  }

  async #send(count, verb, ...rest) {
    const before = await this.#window.run(`return (${listen})()`);
    await this.#desktop.run("xdotool", verb, "--delay", "2", ...rest);
    await until(`the keys ${rest.join(" ")}`, () =>
      this.#window.run(
        `for (let tries = 0; tries < 50; tries++) {
          const had = window.keysSeen >= arguments[0];
          await new Promise((resume) => setTimeout(resume, 10));
          if (had) return true;
        }`,
        before + count,
      ),
    );
  }

  #focus() {
    return this.#window.run(`return (${describeFocus})()`);
  }

  /** Waits until the focus is on this control, and can be seen there. */
  async isOn(wanted) {
    await until(`the focus on “${wanted}”`, async () => {
      const focus = await this.#focus();
      if (focus && matches(wanted, focus.name) && !focus.flaw) return true;
      throw new Error(focus ? `It is on “${focus.name}”, which ${focus.flaw ?? "is another"}` : "It is lost");
    });
  }

  /** Presses `key` until the focus is on this control. Fails if it never is, or if it cannot be seen at any stop. */
  async moveTo(wanted, key) {
    const stops = [];
    for (let focus = await this.#focus(); !focus || !matches(wanted, focus.name);) {
      if (stops.length === MAX_STOPS) assert.fail(`${key} never reaches “${wanted}”, only: ${[...new Set(stops)]}`);
      await this.press(key);
      focus = await this.#focus();
      // Scrolling may take a frame.
      if (focus?.flaw) await this.isOn(focus.name);
      stops.push(focus?.name.slice(0, 40));
    }
    await this.isOn(wanted);
  }

  tabTo(wanted) {
    return this.moveTo(wanted, "Tab");
  }

  backTo(wanted) {
    return this.moveTo(wanted, "shift+Tab");
  }

  /** Tabs to a control, and presses Enter. */
  async use(wanted) {
    await this.tabTo(wanted);
    await this.press("Return");
  }

  /** Tabs to the list whose label is `label`, opens it, and picks an option with the arrows. */
  async select(label, option) {
    await this.use(new RegExp(`^${label}: `));
    await this.#window.find('//*[@role="option"][@data-highlighted]');
    await this.press("Home");
    await this.moveTo(option, "Down");
    await this.press("Return");
    await this.#window.gone('//*[contains(@class, "popup-item")]');
  }
}
