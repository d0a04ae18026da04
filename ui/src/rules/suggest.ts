// Conditions that stop a past call and its like, for "Make a rule from this". The gateway turns `sql_like` into kinds.

import { parseTree, type Node } from "jsonc-parser";
import { hostOf, listOf, PROJECT, type Draft } from "./draft";
import { fieldOf, nameable, sorted, type Field } from "./fields";

const MAX_DEPTH = 4;
const MAX_CONDITIONS = 3;
const MAX_ITEMS = 12;
/** Longer text is content, which no later call repeats. */
const MAX_TEXT = 80;
const SHELL = /(^|[_-])(shell|bash|terminal|command|process)($|[_-])/i;

type Seen = Field & { texts: string[]; sources: string[] };
type Past = { tool: string; arguments: string; project: string | null };

/** Where, what or how much; or failing that, the call's short values. */
export function suggest(call: Past, fields: Field[]): Draft[] {
  const isShell = SHELL.test(call.tool) && !/sql|redis/i.test(call.tool);
  const drafts = seenIn(call.arguments, fields)
    .flatMap((seen) => describe(seen, call.project) ?? [])
    // On the argument, the rule would also stop every line with a variable or a redirection.
    .map((draft) => (isShell && draft.op === "command_is" ? { ...draft, path: "effects.commands.*" } : draft));
  const telling = drafts.filter(({ op }) => !["eq", "in", "gte"].includes(op));
  return (telling.length ? telling : drafts).slice(0, MAX_CONDITIONS);
}

function seenIn(json: string, fields: Field[]): Seen[] {
  const found = new Map<string, Seen>();

  function visit(node: Node | undefined, path: string, depth: number) {
    if (!node || depth > MAX_DEPTH || node.type === "null") return;
    if (node.type === "array") {
      for (const item of node.children?.slice(0, MAX_ITEMS) ?? []) visit(item, `${path}.*`, depth + 1);
    } else if (node.type === "object") {
      for (const { children: [key, value] = [] } of node.children ?? []) {
        if (key && nameable(key.value)) visit(value, `${path}.${key.value}`, depth + 1);
      }
    } else if (!String(node.value).includes("[redacted")) {
      const field = fields.find((field) => field.path === path) ?? fieldOf(path, { type: node.type });
      const seen = found.get(path) ?? { ...field, texts: [], sources: [] };
      seen.texts.push(String(node.value));
      seen.sources.push(json.slice(node.offset, node.offset + node.length));
      found.set(path, seen);
    }
  }

  try {
    visit(parseTree(json), "args", 0);
  } catch {
    // Nested too deeply for the parser, so the builder starts blank.
  }
  return sorted([...found.values()]);
}

function describe({ path, kind, texts, sources }: Seen, project: string | null): Draft | undefined {
  const each = (op: string, item: (text: string) => string) => ({ path, op, value: listOf(texts.map(item)) });
  const all = (pattern: RegExp) => texts.every((text) => pattern.test(text));
  const [source = ""] = sources;
  if (kind === "path" && all(/^([/~]|[a-z]:[/\\])/i)) return each("path_within", (text) => folderOf(text, project));
  if (kind === "url" && all(/^https?:\/\//i)) return each("host_in", (text) => JSON.stringify(hostOf(text)));
  if (kind === "command") return each("command_is", (text) => JSON.stringify(programOf(text)));
  if (kind === "sql") return each("sql_like", (text) => JSON.stringify(text));
  if (kind === "number" && sources.length === 1) return { path, op: "gte", value: source };
  if (texts.some((text) => text.length > MAX_TEXT)) return undefined;
  if (kind === "choice" || sources.length > 1) return { path, op: "in", value: listOf(sources) };
  return { path, op: "eq", value: source };
}

/** Never the whole disk or the whole home folder: there the path itself is meant. */
function folderOf(path: string, project: string | null): string {
  if (project && path === project) return PROJECT;
  const parent = path.replace(/[/\\][^/\\]*$/, "");
  const folder = /^(~|[a-z]:|(\/(home|Users)(\/[^/]+)?)?)$/i.test(parent) ? path : parent;
  const inside = project && `${folder}/`.startsWith(`${project}/`);
  return JSON.stringify(inside ? "${project}" + folder.slice(project.length) : folder);
}

/** The first command that does more than prepare for the next. */
function programOf(line: string): string {
  const [program = "", next = ""] = line
    .trim()
    .replace(/^(cd\s+[^\s;&|]+\s*(&&|;)\s*|\w+=\S*\s+)+/, "")
    .replace(/[;&|<>][^]*/, "")
    .split(/\s+/);
  return /^[a-z][a-z-]*$/.test(next) ? `${program} ${next}` : program;
}
