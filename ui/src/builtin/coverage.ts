// Whose built-in tools are checked.

import type { ClientHooks } from "../api/generated";

export type Coverage = {
  /** The names of the clients whose hooks are active. */
  active: string[];
  /** Those that have hooks which do not run, or have lost them. */
  lapsed: ClientHooks[];
};

export function coverage(hooks: ClientHooks[]): Coverage {
  return {
    active: hooks.filter(({ state }) => state === "active").map(({ client_name }) => client_name),
    lapsed: hooks.filter(({ state, lost }) => lost || state === "waiting_for_trust" || state === "switched_off"),
  };
}
