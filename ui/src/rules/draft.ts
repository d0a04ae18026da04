// A condition while it is being built. Values stay JSON text throughout, so that no number is rounded, and what is typed
// stays as it was typed until the gateway reads it.

import { parseTree } from "jsonc-parser";
import type { RuleCondition } from "../api/generated";
import { call } from "../api/shell";
import type { Field, Kind } from "./fields";

export type Draft = RuleCondition;
/** `words` go in a sentence, and `label` in a list, where they would be unclear. */
type Operator = { words: string; label?: string; takes: "list" | "number" | "one" | "boolean"; example?: string };

const OPERATORS: Record<string, Operator> = {
  path_within: { words: "is inside", takes: "list", example: "~/code" },
  path_matches: { words: "is named like", takes: "list", example: "*.pem" },
  site_in: { words: "is a URL on the site", takes: "list", example: "example.com" },
  host_in: { words: "is on", label: "is a URL on exactly", takes: "list", example: "*.example.com" },
  sql_is: { words: "is SQL that", takes: "list" },
  command_is: { words: "runs", label: "is a command like", takes: "list", example: "git status" },
  in: { words: "is one of", takes: "list" },
  not_in: { words: "is none of", takes: "list" },
  eq: { words: "is", takes: "one" },
  neq: { words: "is not", takes: "one" },
  gt: { words: "is more than", takes: "number" },
  gte: { words: "is at least", takes: "number" },
  lt: { words: "is less than", takes: "number" },
  lte: { words: "is at most", takes: "number" },
  contains_any_case: { words: "contains", takes: "one" },
  contains: { words: "contains, in exactly this case", takes: "one" },
  regex: { words: "matches the pattern", takes: "one", example: "^fix/" },
  exists: { words: "is given", takes: "boolean" },
};

const TEXT = ["eq", "neq", "in", "not_in", "contains_any_case", "contains", "regex"];
const SPECIAL = ["path_within", "path_matches", "site_in", "host_in", "sql_is", "command_is"];

/** The first is the usual one. A kind is a guess from a name, so any text can be judged in every way. */
const BY_KIND: Record<Kind, string[]> = {
  path: ["path_within", "path_matches", ...TEXT, ...SPECIAL],
  url: ["site_in", "host_in", ...TEXT, ...SPECIAL],
  sql: ["sql_is", ...TEXT, ...SPECIAL],
  command: ["command_is", ...TEXT, ...SPECIAL],
  text: [...TEXT, ...SPECIAL],
  number: ["gt", "gte", "lt", "lte", "eq", "neq"],
  boolean: ["eq"],
  choice: ["in", "not_in"],
  other: [],
};

const NARROW: Partial<Record<Kind, string>> = { number: "lte", url: "host_in" };

export const PROJECT = '"${project}"';

export const operator = (op: string): Operator => OPERATORS[op] ?? { words: op, takes: "one" };
export const operatorsFor = ({ kind, operators }: Field) => operators ?? [...new Set([...BY_KIND[kind], "exists"])];

/** `args.files.*.name` as `files[].name`. */
export const argumentName = (path: string) => path.replace(/^args\./, "").replaceAll(".*", "[]");

export function blank(field: Field, op = operatorsFor(field)[0] ?? "exists"): Draft {
  const { takes } = operator(op);
  const start = { path_within: `[${PROJECT}]`, sql_is: '["read"]' }[op];
  const yes = takes === "boolean" || field.kind === "boolean";
  return { path: field.path, op, value: start ?? (yes ? "true" : takes === "list" ? "[]" : "") };
}

/** A field's usual condition. Where a match `permits` the call, that bounds a number from above, and takes in no subdomain. */
export const usual = (field: Field, permits: boolean) => blank(field, permits ? NARROW[field.kind] : undefined);

/** The JSON text of each item of a list. */
export function items(json: string): string[] {
  const root = parseTree(json);
  if (root?.type !== "array") return json ? [json] : [];
  return (root.children ?? []).map(({ offset, length }) => json.slice(offset, offset + length));
}

export const listOf = (all: string[]) => `[${[...new Set(all)].join(", ")}]`;

/** Text without its quotes, and anything else as it is written. */
export function plain(json: string): string {
  const root = json.startsWith('"') ? parseTree(json) : undefined;
  return root?.type === "string" ? root.value : json;
}

/** People paste a whole address where a host is wanted. */
export function hostOf(text: string): string {
  return (/^[a-z][a-z\d+.-]*:\/\//i.test(text) && URL.canParse(text) && new URL(text).hostname) || text;
}

/** The conditions, with what was typed read into their values. Throws a message that names the fix. */
export const written = (conditions: Draft[], schema: string | null) =>
  call("policies.read_values", { conditions, schema });
