import { Failure } from "./shell";

/** Something that the user set going: whether it still runs, and why it failed. It never runs twice at once. */
export class Action {
  #running = $state.raw<AbortController>();
  failure = $state.raw<Failure>();

  get busy() {
    return this.#running !== undefined;
  }

  /** Work that can be cancelled calls `signal.throwIfAborted()` before its first change. Resolves to whether it was done. */
  async run(work: (signal: AbortSignal) => Promise<unknown>): Promise<boolean> {
    if (this.busy) return false;
    const running = (this.#running = new AbortController());
    this.failure = undefined;
    try {
      await work(running.signal);
      return true;
    } catch (thrown) {
      if (!running.signal.aborted) this.failure = Failure.from(thrown);
      return false;
    } finally {
      if (this.#running === running) this.#running = undefined;
    }
  }

  cancel = () => {
    this.#running?.abort();
    this.#running = undefined;
  };
}
