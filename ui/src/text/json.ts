// Lays JSON out for reading. It works on the text's own tokens, since JSON.parse would round numbers.

import { createScanner, parseTree, type Node, type ParseError } from "jsonc-parser";
import { chunks } from "./visible";

export type Field = { name: string; text: string };

function tree(json: string): Node | undefined {
  const errors: ParseError[] = [];
  try {
    const root = parseTree(json, errors, { disallowComments: true });
    return errors.length ? undefined : root;
  } catch {
    // Nested too deeply for the parser. The caller shows the text as it is.
    return undefined;
  }
}

/** Indents JSON. Anything else, such as a reply that was cut, comes back as it is. */
export function pretty(json: string): string {
  if (!tree(json)) return json;
  const scanner = createScanner(json, true);
  let [out, depth, last] = ["", 0, ""];
  for (scanner.scan(); scanner.getTokenLength() > 0; scanner.scan()) {
    const token = json.slice(scanner.getTokenOffset(), scanner.getPosition());
    const opened = last === "{" || last === "[";
    const closes = token === "}" || token === "]";
    depth += Number(opened) - Number(closes);
    if (last === "," || opened !== closes) out += "\n" + "  ".repeat(depth);
    out += token === ":" ? ": " : token;
    last = token;
  }
  return out;
}

/** An object's fields in their order, repeated names included. Absent if the text is not an object. */
export function fields(json: string): Field[] | undefined {
  const root = tree(json);
  if (root?.type !== "object") return undefined;
  return (root.children ?? []).flatMap(({ children: [key, value] = [] }) => {
    if (!key || !value) return [];
    const source = json.slice(value.offset, value.offset + value.length);
    const text = value.type === "string" && readsAsText(value.value) ? value.value : pretty(source);
    return [{ name: key.value, text }];
  });
}

/** A string keeps its quotes where it could be taken for another value, or its ends would not show. */
function readsAsText(text: string): boolean {
  return text.trim() !== "" && !/^[ \t]|[ \t]$/.test(text) && !tree(text);
}

/** The start of the arguments on one line, for a list. */
export function gist(json: string, project: string | null = null): string {
  const text = fields(json)?.map((field) => `${field.name}: ${within(field.text, project).slice(0, 120)}`);
  return shortened(text?.slice(0, 12).join(", ") ?? json);
}

/** The start of a value on one line. */
export function shortened(text: string, project: string | null = null): string {
  return (chunks(within(text, project).slice(0, 400), 160)[0] ?? "").replace(/\n */g, " ");
}

/** Leaves out the project's folder, which most paths share. */
function within(text: string, project: string | null): string {
  return project && text.startsWith(`${project}/`) ? `…${text.slice(project.length)}` : text;
}
