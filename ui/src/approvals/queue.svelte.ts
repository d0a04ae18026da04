// The questions that wait, and which of them is shown.

import { Live } from "../api/live.svelte";
import { call } from "../api/shell";

export class Queue {
  readonly live = new Live(["approvals"], () => call("approvals.list", {}));
  /** The user's choice, for as long as that question waits; then the oldest. */
  chosen = $state<number>();
  readonly waiting = $derived(this.live.value ?? []);
  readonly index = $derived(
    Math.max(
      this.waiting.findIndex(({ id }) => id === this.chosen),
      0,
    ),
  );
  readonly current = $derived(this.waiting[this.index]);

  step(by: number) {
    this.chosen = this.waiting.at((this.index + by) % this.waiting.length)?.id;
  }
}
