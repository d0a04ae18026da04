// The entries of the tools on screen. They are kept, so that a row that scrolls back has its height at once.

import { SvelteMap } from "svelte/reactivity";
import type { ToolEntries } from "../api/generated";
import { call, Failure } from "../api/shell";

/** A row that only scrolls past asks for nothing. */
const SETTLE_MS = 40;

export class Rules {
  #policy: string;
  #known = new SvelteMap<string, ToolEntries>();
  failure = $state.raw<Failure>();

  constructor(policy: string) {
    this.#policy = policy;
  }

  of(tool: string) {
    return this.#known.get(tool);
  }

  /** For an effect: fetches the tool's entries unless those of `revision` are known, and returns how to call that off. */
  need(tool: string, revision: number) {
    if (this.#has(tool, revision)) return;
    const timer = setTimeout(() => this.#fetch(tool), SETTLE_MS);
    return () => clearTimeout(timer);
  }

  #has(tool: string, revision: number) {
    return (this.of(tool)?.revision ?? -1) >= revision;
  }

  async #fetch(tool: string) {
    try {
      const rule = await call("policies.entries", { policy: this.#policy, tool });
      if (!this.#has(tool, rule.revision)) this.#known.set(tool, rule);
      this.failure = undefined;
    } catch (thrown) {
      this.failure = Failure.from(thrown);
    }
  }
}
