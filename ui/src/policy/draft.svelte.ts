// A policy's text while it is being edited. It follows the revision in force, unless that would lose typing.

import { SvelteMap } from "svelte/reactivity";
import type { PolicyText } from "../api/generated";
import { call } from "../api/shell";
import { changesOf } from "./changes.svelte";

/** The editor counts every line end as one character, and so must the spans of its problems. */
const normal = (text: string) => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");

export class Draft {
  text = $state("");
  /** The revision that the text started from. */
  base = $state.raw<PolicyText>();
  /** The revision in force, with the file's text if that is broken, so that it can be mended here. */
  latest = $state.raw<PolicyText>();

  constructor(readonly policy: string) {}

  // Getters, since a `$derived` would stop following once the screen that made the draft has gone.
  get changed() {
    return this.base !== undefined && this.text !== normal(this.base.text);
  }

  /** Somebody else has changed the policy under unsaved typing. */
  get overtaken() {
    return this.base?.revision !== this.latest?.revision || this.base?.text !== this.latest?.text;
  }

  follow(reply: PolicyText) {
    const latest = { ...reply, text: reply.broken ?? reply.text };
    // A reply may be older than a save that overtook it.
    if (latest.path === this.latest?.path && latest.revision < this.latest.revision) return;
    if (!this.base) this.#recall(latest);
    this.latest = latest;
    if (!this.changed || this.text === normal(latest.text)) this.discard();
    else if (this.base?.text === latest.text) this.base = latest;
  }

  discard() {
    this.base = this.latest;
    this.replace(this.latest?.text ?? "");
  }

  /** The next save replaces the other change. */
  keep() {
    this.base = this.latest;
  }

  replace(text: string) {
    this.text = normal(text);
  }

  /** For an effect. Closing the window ends the page, so unsaved typing is kept where the next one finds it. */
  remember() {
    const { base, text } = this;
    if (!base) return;
    try {
      if (this.changed) localStorage.setItem(this.#key(), JSON.stringify({ base, text }));
      else localStorage.removeItem(this.#key());
    } catch {
      // The storage is full. The draft still lasts as long as the window.
    }
  }

  #recall(latest: PolicyText) {
    try {
      const { base, text } = JSON.parse(localStorage.getItem(this.#key()) ?? "{}");
      // A policy that was removed and made again has another file.
      if (base?.path === latest.path) [this.base, this.text] = [base, text];
    } catch {
      // Nothing readable was kept.
    }
  }

  #key() {
    return `draft ${this.policy}`;
  }

  async save() {
    const { policy, base } = this;
    if (!base) return;
    const text = base.text.includes("\r\n") ? this.text.replaceAll("\n", "\r\n") : this.text;
    const content = { kind: "text", text } as const;
    const set = { policy, content, base: base.revision, new: false };
    const { revision } = await changesOf(policy).make("Saved.", () => call("policies.set", set));
    this.base = { ...base, revision, text, broken: null };
    if (!this.latest || this.latest.revision <= revision) this.latest = this.base;
  }
}

/** Typing outlives its screen, so that a look at another tab or a restart of the gateway loses nothing. */
export const drafts = new SvelteMap<string, Draft>();
