// The changes that this window has made to a policy: one at a time, and each can be undone, from the last to the first.

import type { Activated } from "../api/generated";
import { call, Failure } from "../api/shell";
import { toast } from "../components/toast.svelte";

type Step = { done: string; change: string };

const MAX_STEPS = 200;

class Changes {
  #steps = $state.raw<Step[]>([]);
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly policy: string) {}

  /** What Undo would take back. */
  get last() {
    return this.#steps.at(-1)?.done;
  }

  /** Sends a change once the earlier ones are through, and says what it did. `done` is a sentence. */
  make(done: string, send: () => Promise<Activated>): Promise<Activated> {
    return this.#inTurn(async () => {
      const activated = await send();
      if (activated.undo) this.#steps = [...this.#steps.slice(1 - MAX_STEPS), { done, change: activated.undo }];
      // What changed nothing leaves the last Undo in place.
      if (activated.undo || activated.kept || !toast.current?.undo) {
        tell(done, activated, activated.undo ? this.undo : undefined);
      }
      return activated;
    });
  }

  undo = () => void this.#inTurn(() => this.#takeBack()).catch(toast.fail);

  async #takeBack() {
    const step = this.#steps.at(-1);
    if (!step) return;
    try {
      tell(`Undone: “${step.done}”`, await call("policies.undo", { policy: this.policy, change: step.change }));
    } catch (thrown) {
      // A step that somebody has written over would stand in the way of the earlier ones for good.
      if (Failure.from(thrown).code !== "conflict") throw thrown;
      toast.fail(`Cannot undo “${step.done}” ${Failure.from(thrown).message}`);
    }
    this.#steps = this.#steps.slice(0, -1);
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}

function tell(done: string, { notes, kept }: Activated, undo?: () => void) {
  toast.show({ text: [done, ...notes].join(" "), stays: kept !== null, undo });
}

// eslint-disable-next-line svelte/prefer-svelte-reactivity -- Nothing is drawn from the map itself.
const all = new Map<string, Changes>();

/** They outlive their screen, so that a look at another one loses no step. */
export function changesOf(policy: string): Changes {
  const changes = all.get(policy) ?? new Changes(policy);
  all.set(policy, changes);
  return changes;
}
