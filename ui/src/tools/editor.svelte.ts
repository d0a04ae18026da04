// The edits of the tools screen. Each names a tool or a condition, not a revision, so an outside edit of something else
// is neither in its way nor undone by it. Each resolves to whether it was made.

import type { Control, Edit, RuleEntry, Tool, Tools } from "../api/generated";
import type { Live } from "../api/live.svelte";
import { call, Failure } from "../api/shell";
import { toast } from "../components/toast.svelte";
import type { Tone } from "../components/tones";
import { changesOf } from "../policy/changes.svelte";
import { count, period } from "../text/format";
import { FIRST } from "./groups";

export class Editor {
  /** While a change waits for the user to agree to converting the policy from YAML: takes their answer. */
  consent = $state.raw<(agreed: boolean) => void>();
  readonly changes;
  #tools: Live<Tools>;

  constructor(
    readonly policy: string,
    tools: Live<Tools>,
  ) {
    this.changes = changesOf(policy);
    this.#tools = tools;
  }

  choose(tool: Tool, kind: Tone) {
    return this.setTool(tool.name, chosen(tool, kind));
  }

  setTool(tool: string, control: Control) {
    return this.#edit([{ kind: "tool", tool, control }], `${tool} ${effect(control)}.`);
  }

  /** A tool that has this kind of control already keeps its own limit or reason. */
  setTools(tools: Tool[], kind: Tone) {
    const changing = tools.filter((tool) => !tool.listed || tool.control.kind !== kind);
    if (!changing.length) return;
    const edits = changing.map((tool): Edit => ({ kind: "tool", tool: tool.name, control: chosen(tool, kind) }));
    const subject = edits.length === 1 ? "1 tool" : `Each of ${count(edits.length, "tool")}`;
    const keepsLimits = kind === "limit" && changing.some((tool) => tool.own_limit);
    // Hundreds of edits take a moment.
    toast.show({ text: `Changing ${count(edits.length, "tool")}…` });
    void this.#edit(edits, `${subject} ${keepsLimits ? "is now limited" : effect(FIRST[kind])}.`);
  }

  /** Throws, so that the builder can show why and keep what was typed. */
  saveEntry(edit: Edit, done: string) {
    return this.#attempt([edit], done);
  }

  removeEntry(tool: string, entry: RuleEntry) {
    return this.#edit([removing(tool, entry)], `${tool} has one condition fewer.`);
  }

  removeEntries(tool: string, entries: RuleEntry[]) {
    return this.#edit(
      entries.map((entry) => removing(tool, entry)),
      `${tool} has no conditions now.`,
    );
  }

  alwaysAsk(tool: string) {
    return this.#edit([{ kind: "always_ask", tool }], `${tool} now always asks you first.`);
  }

  enforce() {
    return this.#edit([{ kind: "enforce" }], "The policy is enforced.");
  }

  unlist(tool: string) {
    return this.#edit([{ kind: "unlist", tool }], `${tool} now follows the default.`);
  }

  setDefault(action: Tools["default"]) {
    return this.#edit([{ kind: "default", action }], `A tool without a rule ${effect(FIRST[action])}.`);
  }

  /** Throws, as `saveEntry` does. */
  async applyReady(name: string) {
    const set = { policy: this.policy, content: { kind: "ready", name }, base: null, new: false } as const;
    await this.changes.make(`The ${name} policy is in force.`, () => call("policies.set", set));
    this.#tools.reload();
  }

  #edit(edits: Edit[], done: string): Promise<boolean> {
    return this.#attempt(edits, done).catch((thrown) => {
      toast.fail(thrown);
      return false;
    });
  }

  async #attempt(edits: Edit[], done: string, convert = false): Promise<boolean> {
    try {
      await this.changes.make(done, () => call("policies.edit", { policy: this.policy, edits, convert }));
      return true;
    } catch (thrown) {
      if (Failure.from(thrown).code !== "needs_conversion") throw thrown;
      toast.dismiss();
      this.consent?.(false);
      const agreed = await new Promise<boolean>((answer) => (this.consent = answer));
      this.consent = undefined;
      return agreed && (await this.#attempt(edits, done, true));
    } finally {
      this.#tools.reload();
    }
  }
}

function removing(tool: string, { list, index, key }: RuleEntry): Edit {
  return { kind: "remove_entry", tool, place: { list, index, key } };
}

/** A limit that the tool has kept comes back as it was. */
const chosen = (tool: Tool, kind: Tone): Control => (kind === "limit" && tool.own_limit) || FIRST[kind];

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
