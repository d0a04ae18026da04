// What every screen must stand up to.

import assert from "node:assert/strict";
import axe from "axe-core";

export const markup = (place) => `<img src=x><b>${place}</b>`;

/** Waits for each place's markup, then checks that it stayed text and that axe finds nothing serious. */
export async function shows(window, ...places) {
  for (const place of places) await window.sees(markup(place));
  assert.deepEqual(await window.texts('//b | //img[@src="x"]'), []);
  assert.doesNotMatch((await window.texts("//body"))[0], /\u202e/);
  await window.run(`if (!window.axe) { ${axe.source} }`);
  const violations = await window.run(`
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    return serious.flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html.slice(0, 200), node.failureSummary].join(" ")));`);
  assert.deepEqual(violations, []);
}
