// The state of the shell's connection to the gateway, and who wants to hear of changes.

import type { Topic } from "./generated";
import { watch, type LinkState } from "./shell";

class Link {
  current = $state.raw<LinkState>({ state: "starting" });
  readonly demo = $derived(this.current.state === "demo");
  readonly up = $derived(this.current.state === "up" || this.demo);
  #listeners: { topics: Topic[]; stale: () => void }[] = [];
  #home = $state<string | null>(null);

  async open() {
    this.#home = await watch((update) => {
      if ("link" in update) this.current = update.link;
      // After a reconnection everything is stale.
      const stale = this.#listeners.filter(({ topics }) =>
        "link" in update ? this.up : topics.includes(update.changed),
      );
      for (const listener of stale) listener.stale();
    });
  }

  /** Writes a path below the home folder with `~`. */
  shorten(path: string): string {
    return this.#home && `${path}/`.startsWith(`${this.#home}/`) ? `~${path.slice(this.#home.length)}` : path;
  }

  /** Returns the function that stops listening. */
  listen(topics: Topic[], stale: () => void): () => void {
    const listener = { topics, stale };
    this.#listeners.push(listener);
    return () => (this.#listeners = this.#listeners.filter((other) => other !== listener));
  }
}

export const link = new Link();
