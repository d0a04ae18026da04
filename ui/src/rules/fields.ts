// The arguments that a condition can be about, read from a tool's input schema.

export type Kind = "path" | "url" | "sql" | "command" | "number" | "boolean" | "choice" | "text" | "other";

/** `choices` are JSON texts. */
export type Field = { path: string; kind: Kind; choices: string[]; label?: string; operators?: string[] };
type Schema = Record<string, unknown>;

const MAX_DEPTH = 5;
const MAX_STEPS = 2000;
const MAX_CHOICES = 60;

/** Kinds with an operator of their own come first, since most rules are about them. */
const ORDER: Kind[] = ["path", "url", "sql", "command", "choice", "number", "boolean", "text", "other"];

const derived = (path: string, label: string, kind: Kind, operators: string[]): Field => ({
  path,
  label,
  kind,
  operators,
  choices: [],
});
const OF_FILES = ["path_within", "path_matches", "exists"];

/** What a condition can be about with any tool, whatever its arguments are called. */
export const DERIVED: Field[] = [
  derived("effects.paths.*", "Files it touches", "path", OF_FILES),
  derived("effects.reads.*", "Files it reads", "path", OF_FILES),
  derived("effects.writes.*", "Files it changes", "path", OF_FILES),
  derived("effects.hosts.*", "Sites it reaches", "url", ["site_in", "host_in", "exists"]),
  derived("effects.commands.*", "Commands it runs", "command", ["command_is", "exists"]),
  derived("effects.only_reads", "Whether it only reads", "boolean", ["eq"]),
  derived("call.project", "The project", "path", ["path_within"]),
  derived("call.client", "The client", "text", ["eq", "neq", "in", "not_in"]),
  derived("call.server", "The server", "text", ["eq", "neq", "in", "not_in"]),
  derived("call.category", "The tool's category", "text", ["eq", "neq", "in", "not_in"]),
];

const object = (value: unknown): Schema => (typeof value === "object" && value ? (value as Schema) : {});
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A policy's path cannot name a key that holds a dot or is a star. */
export const nameable = (key: string) => key !== "" && key !== "*" && !key.includes(".");

export function fieldsOf(schema: string | null): Field[] {
  let root: Schema;
  try {
    root = object(JSON.parse(schema ?? "{}"));
  } catch {
    return [];
  }
  const found = new Map<string, Field>();
  let steps = 0;

  function visit(given: unknown, path: string, depth: number) {
    if (depth > MAX_DEPTH || ++steps > MAX_STEPS) return;
    const node = { ...object(referred(root, object(given).$ref)), ...object(given) };
    const variants = [node.anyOf, node.oneOf, node.allOf].flatMap(list).filter((one) => object(one).type !== "null");
    for (const one of variants) visit({ description: node.description, ...object(one) }, path, depth + 1);
    for (const [key, child] of Object.entries(object(node.properties))) {
      if (nameable(key)) visit(child, `${path}.${key}`, depth + 1);
    }
    if (node.items) visit({ description: node.description, ...object(node.items) }, `${path}.*`, depth + 1);
    if (path === "args" || variants.length || node.properties || node.items || found.has(path)) return;
    found.set(path, fieldOf(path, node));
  }

  visit(root, "args", 0);
  return sorted([...found.values()]);
}

export const sorted = <T extends Field>(fields: T[]) =>
  fields.sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));

function referred(root: Schema, reference: unknown): unknown {
  if (typeof reference !== "string" || !reference.startsWith("#/")) return undefined;
  return reference
    .slice(2)
    .split("/")
    .reduce<unknown>((node, key) => object(node)[key], root);
}

export function fieldOf(path: string, node: Schema): Field {
  const choices = list(node.enum)
    .filter((choice) => typeof choice !== "object")
    .map((choice) => JSON.stringify(choice));
  if (choices.length && choices.length <= MAX_CHOICES) return { path, kind: "choice", choices: [...new Set(choices)] };
  return { path, kind: kindOf(path, node), choices: [] };
}

function kindOf(path: string, node: Schema): Kind {
  const type = [node.type].flat().find((type) => type !== "null") ?? "string";
  if (type === "number" || type === "integer") return "number";
  if (type === "boolean") return "boolean";
  if (type !== "string") return "other";
  const words = path.replace(/([a-z])([A-Z])/g, "$1 $2").match(/[a-z]+/gi) ?? [];
  const last = words.at(-1)?.toLowerCase() ?? "";
  const about = typeof node.description === "string" ? node.description : "";
  if (node.format === "uri" || /^(url|uri|href|endpoint)s?$/.test(last)) return "url";
  if (/^((file)?path|file(name)?|dir|director(y|ie)|folder|cwd|source|destination)s?$/.test(last)) return "path";
  if (/^(sql|statement)s?$/.test(last) || (last === "query" && /sql|\bSELECT\b/i.test(about))) return "sql";
  return /^(command|cmd)s?$/.test(last) ? "command" : "text";
}
