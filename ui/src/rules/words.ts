// A rule's entries in plain words. Names and values stand in backticks, for `Message`.

import type { EntryList, RuleCondition, RuleEntry, ToolEntries } from "../api/generated";
import { CONTROLS, type Look } from "../components/tones";
import { count } from "../text/format";
import { chunks, visible } from "../text/visible";
import { argumentName, items, operator, plain, PROJECT } from "./draft";

/** `label` offers the list in the builder, and `lead` starts a sentence about an entry. */
export const LISTS: Record<EntryList, Look & { lead: string }> = {
  allow_if: { ...CONTROLS.allow, label: "Run without asking if", lead: "Runs without asking if" },
  ask_if: { ...CONTROLS.ask, label: "Ask me if", lead: "Asks if" },
  deny_if: { ...CONTROLS.deny, label: "Deny if", lead: "Denied if" },
  require: { ...CONTROLS.deny, label: "Deny unless", lead: "Denied unless" },
};

export const SQL_KINDS: Record<string, string> = {
  '"read"': "reads",
  '"write"': "changes rows",
  '"schema"': "changes tables",
};

const MAX_ITEMS = 4;
const MAX_LENGTH = 60;
const ABSOLUTE = JSON.stringify("^([/~]|[A-Za-z]+:)");

function quote(text: string): string {
  const start = chunks(text.slice(0, MAX_LENGTH + 1), MAX_LENGTH)[0] ?? "";
  const shown = visible(start).replaceAll("`", "⟨U+0060⟩") || '""';
  return `\`${shown}${start.length < text.length ? "…" : ""}\``;
}

/** The presets' long lists of such names would say nothing if they were spelled out. */
const listsSecrets = (value: string) => ["envrc", "pgpass", "id_rsa", "tfstate"].every((name) => value.includes(name));

function predicate({ op, value }: RuleCondition): string {
  if (op === "exists") return value === "true" ? "is given" : "is missing";
  if (op === "regex" && value === ABSOLUTE) return "is absolute";
  if (op === "path_matches" && listsSecrets(value)) return "is a file of secrets";
  if (op === "regex" && listsSecrets(value)) return "is spelled like a file of secrets";
  const { words, takes } = operator(op);
  if (!value || value === "[]") return `${words} …`;
  const all = takes === "list" ? items(value) : [value];
  const named = all.slice(0, MAX_ITEMS).map((item) => {
    if (op === "path_within" && item === PROJECT) return "the project";
    return (op === "sql_is" && SQL_KINDS[item]) || quote(plain(item));
  });
  if (all.length > MAX_ITEMS) named.push(count(all.length - MAX_ITEMS, "other"));
  return `${op === "in" ? "is" : words} ${named.join(op === "not_in" ? ", " : " or ")}`;
}

export function sentence({ list, conditions }: Pick<RuleEntry, "list" | "conditions">): string {
  if (!conditions.length) return list === "require" ? "Requires nothing" : `${LISTS[list].lead.slice(0, -3)}, always`;
  const parts = conditions.map((condition, index) => {
    const subject = conditions[index - 1]?.path === condition.path ? "" : `${quote(argumentName(condition.path))} `;
    return subject + predicate(condition);
  });
  return `${LISTS[list].lead} ${parts.join(" and ")}`;
}

/** The presets take several entries to say this one thing. */
function aboutSecrets(entries: RuleEntry[]): string | undefined {
  const telling = entries.map(({ conditions }) => conditions.filter(({ value }) => value !== ABSOLUTE));
  const names = new Set<string>();
  for (const [only, ...others] of telling) {
    if (!only || others.length || !listsSecrets(only.value)) return undefined;
    names.add(quote(argumentName(only.path)));
  }
  return `${[...names].join(" or ")} is a file of secrets`;
}

/** One line for each list that has entries, and one for the limits that the control does not show. */
export function summary({ entries, limits }: ToolEntries): (Look & { text: string })[] {
  const lines = Object.entries(LISTS).flatMap(([list, look]) => {
    const [first, ...rest] = entries.filter((entry) => entry.list === list);
    if (!first) return [];
    const secrets = aboutSecrets([first, ...rest]);
    if (secrets) return { ...look, text: `${look.lead} ${secrets}` };
    const text = first.plain ? sentence(first) : `${look.lead} a condition written as code holds`;
    return { ...look, text: rest.length ? `${text} (and ${count(rest.length, "more case")})` : text };
  });
  const limited = { ...CONTROLS.limit, text: `Counts towards ${count(limits.length, "limit")} written as code` };
  return limits.length ? [...lines, limited] : lines;
}
