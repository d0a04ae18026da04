// Changes a server's policy: one change at a time, each based on the revision before it, each with Undo.

import type { Activated, Control, Edit, Tools } from "../api/generated";
import type { Live } from "../api/live.svelte";
import { call, Failure } from "../api/shell";
import { toast } from "../components/toast.svelte";
import { count, period } from "../text/format";

type Change = { done: string; send: (base: number) => Promise<Activated> };

export class Editor {
  /** A change that waits for the user to agree to converting the policy from YAML. */
  unconverted = $state.raw<Change>();
  #policy: string;
  #tools: Live<Tools>;
  #queue = Promise.resolve();
  /** The last revision made here, which the screen may not have fetched yet. */
  #written = 0;

  constructor(policy: string, tools: Live<Tools>) {
    this.#policy = policy;
    this.#tools = tools;
  }

  setTool(tool: string, control: Control) {
    this.#edit([{ kind: "tool", tool, control }], `${tool} ${effect(control)}.`);
  }

  /** Leaves the tool with its control alone. */
  removeConditions(tool: string, control: Control) {
    const edits: Edit[] = [
      { kind: "unlist", tool },
      { kind: "tool", tool, control },
    ];
    this.#edit(edits, `${tool} has no conditions now.`);
  }

  unlist(tool: string) {
    this.#edit([{ kind: "unlist", tool }], `${tool} now follows the default.`);
  }

  setDefault(action: Tools["default"]) {
    const control: Control = action === "deny" ? { kind: action, reason: null } : { kind: action };
    this.#edit([{ kind: "default", action }], `A tool without a rule ${effect(control)}.`);
  }

  applyReady(name: string) {
    const content = { kind: "ready", name } as const;
    this.#enqueue({
      done: `The ${name} policy is in force.`,
      send: (base) => call("policies.set", { policy: this.#policy, content, base, new: false }),
    });
  }

  convert() {
    const change = this.unconverted;
    this.unconverted = undefined;
    if (!change) return;
    this.#enqueue({
      done: change.done,
      send: async (base) => {
        const converted = await call("policies.convert", { policy: this.#policy, base });
        // Undo goes back to the YAML.
        return { ...(await change.send(converted.revision)), previous: converted.previous };
      },
    });
  }

  #edit(edits: Edit[], done: string) {
    this.#enqueue({ done, send: (base) => call("policies.edit", { policy: this.#policy, base, edits }) });
  }

  #enqueue(change: Change) {
    this.#queue = this.#queue.then(async () => {
      try {
        const { revision, previous } = await change.send(Math.max(this.#written, this.#tools.value?.revision ?? 0));
        this.#written = revision;
        const changed = previous !== null && previous !== revision;
        toast.show({ text: change.done, undo: changed ? () => this.#undo(previous, revision) : undefined });
      } catch (thrown) {
        if (Failure.from(thrown).code === "needs_conversion") this.unconverted = change;
        else toast.fail(thrown);
      }
      this.#tools.reload();
    });
  }

  /** Refused if the policy has changed since `base`, so that it never takes back somebody else's edit. */
  #undo(revision: number, base: number) {
    this.#enqueue({
      done: "Undone.",
      send: async () => ({
        ...(await call("policies.restore", { policy: this.#policy, revision, base })),
        previous: null,
      }),
    });
  }
}

function effect(control: Control): string {
  switch (control.kind) {
    case "allow":
      return "is now allowed";
    case "limit":
      return `is now limited to ${count(control.max, "call")} per ${period(control.seconds)}`;
    case "ask":
      return "now asks you first";
    case "deny":
      return "is now denied";
    case "hide":
      return "is now hidden";
  }
}
