// Reads what the user typed or pasted into "Add server". Each function throws a message that names the fix.

import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import type { NewLaunch } from "../api/generated";

export type NewServer = { name: string; launch: NewLaunch };
type Json = Record<string, unknown>;

/** Where clients keep their servers. */
const CONTAINERS = ["mcpServers", "servers", "context_servers", "mcp"];
const URL_KEYS = ["url", "serverUrl", "httpUrl"];

/** Reads lines of `NAME=value` or `Name: value`. Messages never repeat a line, which may hold a secret. */
export function pairs(text: string, separator: "=" | ":"): Record<string, string> {
  const found = new Map<string, string>();
  for (const [index, line] of text.split("\n").entries()) {
    if (!line.trim() || line.trim().startsWith("#")) continue;
    const at = line.indexOf(separator);
    const name = line
      .slice(0, Math.max(at, 0))
      .trim()
      .replace(/^export\s+/, "");
    if (!name || /\s/.test(name)) {
      throw new Error(`Line ${index + 1} must look like ${separator === "=" ? "NAME=value" : "Name: value"}.`);
    }
    if (found.has(name)) throw new Error(`Line ${index + 1} sets ${name} again. Keep one of them.`);
    const value = line.slice(at + 1).trim();
    found.set(name, separator === "=" ? value.replace(/^(["'])(.*)\1$/, "$2") : value);
  }
  return Object.fromEntries(found);
}

/** Reads a client's whole file, its map of servers, some entries of that, or one server, which then needs `name`. */
export function fromSnippet(text: string, name: string): NewServer[] {
  if (!text.trim()) throw new Error("Paste a snippet first.");
  let json = object(text);
  for (const key of [...CONTAINERS].reverse()) {
    const inner = json[key];
    if (isObject(inner) && !isServer(inner)) json = inner;
  }
  if (isServer(json)) {
    if (!name) throw new Error("This snippet does not name its server. Fill in the name.");
    return [{ name, launch: launch(name, json) }];
  }
  const entries = Object.entries(json).filter(([, entry]) => isObject(entry));
  if (!entries.length) throw new Error("There is no server in this snippet. Each needs a “command” or a “url”.");
  if (name && entries.length > 1) throw new Error("This snippet names several servers. Leave the name empty.");
  return entries.map(([key, entry]) => ({ name: name || key, launch: launch(key, entry as Json) }));
}

function object(text: string): Json {
  // Blanking a Markdown fence, rather than removing its line, keeps the line numbers.
  const bare = text.replace(/^\s*?```.*$/gm, (fence) => fence.replace(/[^\n]/g, "")).replace(/[\ufeff\u00a0]/g, " ");
  const whole = bare.trimStart().startsWith('"') ? `{${bare}\n}` : bare;
  const errors: ParseError[] = [];
  const json: unknown = parse(whole, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = whole.slice(0, errors[0].offset).split("\n").length;
    const cause = printParseErrorCode(errors[0].error)
      .replace(/(?<=.)[A-Z]/g, " $&")
      .toLowerCase();
    throw new Error(`Line ${line} is not valid JSON (${cause}). Copy the whole snippet again.`);
  }
  if (!isObject(json)) throw new Error('The snippet must be a JSON object, such as {"mcpServers": {…}}.');
  return json;
}

function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isServer(json: Json): boolean {
  return ["command", ...URL_KEYS].some((key) => typeof json[key] === "string" || Array.isArray(json[key]));
}

function launch(name: string, entry: Json): NewLaunch {
  const word = (value: unknown, where: string) => {
    if (["string", "number", "boolean"].includes(typeof value)) return String(value);
    throw new Error(`“${where}” of ${name} must hold only text.`);
  };
  const map = (value: unknown = {}, where: string) => {
    if (!isObject(value)) throw new Error(`“${where}” of ${name} must be an object of names and values.`);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, word(item, where)]));
  };
  const url = URL_KEYS.map((key) => entry[key]).find((value) => typeof value === "string");
  if (url) return { kind: "remote", url, headers: map(entry.headers, "headers") };
  // Zed once nested the command.
  const local: Json = isObject(entry.command) ? { ...entry.command, command: entry.command.path } : entry;
  if (!local.command) throw new Error(`${name} has neither a “command” nor a “url”. Add one.`);
  const command = [local.command, local.args ?? []].flat().map((item) => word(item, "args"));
  return { kind: "local", command, env: map(local.env ?? local.environment, "env") };
}
