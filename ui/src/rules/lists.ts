// The names of the builder's choices.

import type { EntryList } from "../api/generated";
import { CONTROLS, type Look } from "../components/tones";

export const LISTS: Record<EntryList, Look> = {
  allow_if: { ...CONTROLS.allow, label: "Run without asking if" },
  ask_if: { ...CONTROLS.ask, label: "Ask me if" },
  deny_if: { ...CONTROLS.deny, label: "Deny if" },
  require: { ...CONTROLS.deny, label: "Deny unless" },
};

export const SQL_KINDS: Record<string, string> = {
  '"read"': "reads",
  '"write"': "changes rows",
  '"schema"': "changes tables",
};
