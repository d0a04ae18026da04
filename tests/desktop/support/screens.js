// What every screen must stand up to.

import assert from "node:assert/strict";
import axe from "axe-core";

export const markup = (place) => `<img src=x><b>${place}</b>`;

/** Waits for each place's markup, then checks that it stayed text and that axe finds nothing serious. */
export async function shows(window, ...places) {
  for (const place of places) await window.sees(markup(place));
  assert.deepEqual(await window.texts('//b | //img[@src="x"]'), []);
  assert.doesNotMatch((await window.texts("//body"))[0], /\u202e/);
  assert.deepEqual(await violations(window), []);
}

/** Checks that axe finds nothing serious in what the window shows now, light and dark. */
export async function accessible(window) {
  const theme = (name) => window.run("document.documentElement.dataset.theme = arguments[0]", name);
  const own = await window.run("return document.documentElement.dataset.theme");
  try {
    for (const name of ["light", "dark"]) {
      await theme(name);
      assert.deepEqual({ [name]: await violations(window) }, { [name]: [] });
    }
  } finally {
    await theme(own);
  }
}

async function violations(window) {
  if (await window.run("return !window.axe")) await window.run(axe.source);
  return window.run(`
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    return serious.flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html.slice(0, 200), node.failureSummary].join(" ")));`);
}
