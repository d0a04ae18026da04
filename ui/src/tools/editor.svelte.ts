// Changes a server's policy: one change at a time, each based on the revision before it, each with Undo.

import { applyEdits, modify } from "jsonc-parser";
import type { Activated, Control, Edit, RuleEntry, Tool, ToolEntries, Tools } from "../api/generated";
import type { Live } from "../api/live.svelte";
import { call, Failure } from "../api/shell";
import { toast } from "../components/toast.svelte";
import { isYaml } from "../policy/file";
import { count, period } from "../text/format";

/** `base` is for a change that names entries by their place, which holds only in that revision. */
type Change = { done: string; base?: number; send: (base: number) => Promise<Activated> };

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

  /** A tool that has this kind of control already keeps its own limit or reason. */
  setTools(tools: Tool[], control: Control) {
    const edits = tools
      .filter((tool) => !tool.listed || tool.control.kind !== control.kind)
      .map(({ name }): Edit => ({ kind: "tool", tool: name, control }));
    const subject = edits.length === 1 ? "1 tool" : `Each of ${count(edits.length, "tool")}`;
    if (!edits.length) return;
    // Hundreds of edits take a moment.
    toast.show({ text: `Changing ${count(edits.length, "tool")}…` });
    this.#edit(edits, `${subject} ${effect(control)}.`);
  }

  /** Throws, so that the builder can show why and keep what was typed. */
  saveEntry(edits: Edit[], done: string, base?: number) {
    return this.#attempt(this.#editing(edits, done, base));
  }

  removeEntry(tool: string, entry: RuleEntry, base: number) {
    this.#edit(removing(tool, [entry]), `${tool} has one condition fewer.`, base);
  }

  removeEntries(tool: string, { entries, revision }: ToolEntries) {
    this.#edit(removing(tool, entries), `${tool} has no conditions now.`, revision);
  }

  /** Removes the entries that spare a question. Those that deny stay. */
  alwaysAsk(tool: string, { entries, revision }: ToolEntries) {
    const sparing = entries.filter(({ list }) => list === "allow_if");
    const edits: Edit[] = [...removing(tool, sparing), { kind: "tool", tool, control: { kind: "ask" } }];
    this.#edit(edits, `${tool} now always asks you first.`, revision);
  }

  enforce() {
    this.#enqueue({
      done: "The policy is enforced.",
      send: async () => {
        const { path, revision, text: old } = await call("policies.get", { policy: this.#policy, revision: null });
        if (isYaml(path)) throw new Failure("needs_conversion", "The policy is YAML.");
        const content = { kind: "text", text: applyEdits(old, modify(old, ["mode"], "enforce", {})) } as const;
        return call("policies.set", { policy: this.#policy, content, base: revision, new: false });
      },
    });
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
      ...change,
      send: async (base) => {
        const converted = await call("policies.convert", { policy: this.#policy, base });
        // Undo goes back to the YAML.
        return { ...(await change.send(converted.revision)), previous: converted.previous };
      },
    });
  }

  #editing(edits: Edit[], done: string, base?: number): Change {
    return { done, base, send: (base) => call("policies.edit", { policy: this.#policy, base, edits }) };
  }

  #edit(edits: Edit[], done: string, base?: number) {
    this.#enqueue(this.#editing(edits, done, base));
  }

  #enqueue(change: Change) {
    this.#attempt(change).catch(toast.fail);
  }

  #attempt(change: Change): Promise<void> {
    const attempt = this.#queue.then(async () => {
      try {
        const base = change.base ?? Math.max(this.#written, this.#tools.value?.revision ?? 0);
        const { revision, previous } = await change.send(base);
        this.#written = revision;
        const changed = previous !== null && previous !== revision;
        toast.show({ text: change.done, undo: changed ? () => this.#undo(previous, revision) : undefined });
      } catch (thrown) {
        if (Failure.from(thrown).code !== "needs_conversion") throw thrown;
        this.unconverted = change;
      } finally {
        this.#tools.reload();
      }
    });
    this.#queue = attempt.catch(() => {});
    return attempt;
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

/** From the last, so that each keeps its place until its turn. */
function removing(tool: string, entries: RuleEntry[]): Edit[] {
  return entries.map(({ list, index }): Edit => ({ kind: "remove_entry", tool, list, index })).reverse();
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
