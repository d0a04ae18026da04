import { Failure } from "./shell";

/** Something that the user set going: whether it still runs, and why it failed. It never runs twice at once. */
export class Action {
  busy = $state(false);
  failure = $state.raw<Failure>();

  async run(work: () => Promise<unknown>) {
    if (this.busy) return;
    this.busy = true;
    this.failure = undefined;
    try {
      await work();
    } catch (thrown) {
      this.failure = Failure.from(thrown);
    }
    this.busy = false;
  }
}
