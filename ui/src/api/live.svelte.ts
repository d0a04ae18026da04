// A reply from the gateway that keeps itself up to date.

import { untrack } from "svelte";
import type { Topic } from "./generated";
import { link } from "./link.svelte";
import { Failure } from "./shell";

/** The least time between two fetches, however many events come. */
const BATCH_MS = 250;

/** Made while a component starts, and follows its topics until that component goes. */
export class Live<T> {
  /** Absent until the first reply. A later failure keeps the last one. */
  value = $state.raw<T>();
  failure = $state.raw<Failure>();
  #fetch: () => Promise<T>;
  #running = false;
  #stale = false;

  constructor(topics: Topic[], fetch: () => Promise<T>) {
    this.#fetch = fetch;
    $effect(() => {
      untrack(this.reload);
      const stop = link.listen(topics, this.reload);
      return () => {
        this.#stale = false;
        stop();
      };
    });
  }

  reload = () => {
    this.#stale = true;
    if (!this.#running) void this.#run();
  };

  async #run() {
    this.#running = true;
    while (this.#stale && link.up) {
      this.#stale = false;
      try {
        this.value = await this.#fetch();
        this.failure = undefined;
      } catch (thrown) {
        this.failure = Failure.from(thrown);
      }
      await new Promise((resume) => setTimeout(resume, BATCH_MS));
    }
    this.#running = false;
  }
}
