// The calls that match some filters: the newest page live, and older pages by cursor as they are scrolled to.

import type { Call } from "../api/generated";
import { Live } from "../api/live.svelte";
import { call, Failure } from "../api/shell";
import { toast } from "../components/toast.svelte";
import type { Filters } from "../frame/route.svelte";

const PAGE = 100;

export class Feed {
  readonly newest: Live<Call[]>;
  /** Why the newest calls are missing, while the database cannot be written. */
  incomplete = $state<string>();
  /** While the user reads further down, rows stay where they are. */
  #held = $state.raw<{ calls: Call[]; complete: boolean }>();
  #filters: Filters;
  #fetching = false;

  constructor(filters: Filters) {
    this.#filters = filters;
    this.newest = new Live(["history"], () => this.#page());
  }

  async #page(before?: number): Promise<Call[]> {
    const page = { ...this.#filters, limit: PAGE, before };
    try {
      const calls = await call("history.list", page);
      this.incomplete = undefined;
      return calls;
    } catch (thrown) {
      const calls = await call("history.list", { ...page, partial: true });
      this.incomplete = Failure.from(thrown).message;
      return calls;
    }
  }

  get calls(): Call[] {
    return this.#calls;
  }

  /** There are calls newer than the rows that are held. */
  get behind(): boolean {
    return this.#held !== undefined && this.#held.calls[0]?.id !== this.newest.value?.[0]?.id;
  }

  /** Held rows still show a late answer or outcome, while they are among the newest. */
  readonly #calls = $derived.by(() => {
    const newest = this.newest.value ?? [];
    const fresh = Object.fromEntries(newest.map((call) => [call.id, call]));
    return this.#held?.calls.map((call) => fresh[call.id] ?? call) ?? newest;
  });

  hold() {
    this.#held ??= { calls: this.calls, complete: this.calls.length < PAGE };
  }

  /** For a call that has changed, and may be too old to be fetched again. */
  replace(changed: Call) {
    const held = this.#held;
    if (held) this.#held = { ...held, calls: held.calls.map((call) => (call.id === changed.id ? changed : call)) };
  }

  follow() {
    this.#held = undefined;
  }

  async more() {
    const held = this.#held;
    if (!held || held.complete || this.#fetching) return;
    this.#fetching = true;
    try {
      const older = await this.#page(held.calls.at(-1)?.id);
      if (this.#held === held) this.#held = { calls: [...held.calls, ...older], complete: older.length < PAGE };
    } catch (thrown) {
      toast.fail(thrown);
    }
    this.#fetching = false;
  }
}
