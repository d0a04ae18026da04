// The lines of the tools list: tools, and a heading for each category when they are grouped.

import type { Category, Control, Tool } from "../api/generated";
import type { Tone } from "../components/tones";

/** The riskiest first. */
export const CATEGORIES: Category[] = ["Financial", "Destructive", "Execute", "Write", "Other", "Read"];

/** What each control starts as. */
export const FIRST: Record<Tone, Control> = {
  allow: { kind: "allow" },
  limit: { kind: "limit", max: 10, seconds: 60 },
  ask: { kind: "ask" },
  deny: { kind: "deny", reason: null },
  hide: { kind: "hide" },
};

export const KINDS = Object.keys(FIRST) as Tone[];

export type Line = { key: string } & ({ tool: Tool } | { category: Category; tools: Tool[] });

export function lines(all: Tool[], grouped: boolean): Line[] {
  const line = (tool: Tool) => ({ key: `tool ${tool.name}`, tool });
  if (!grouped) return all.map(line);
  return CATEGORIES.flatMap((category) => {
    const tools = all.filter((tool) => tool.assessment.category === category);
    return tools.length ? [{ key: category, category, tools }, ...tools.map(line)] : [];
  });
}
