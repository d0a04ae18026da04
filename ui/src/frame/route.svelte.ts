// Which screen is shown. A new screen gets a case here, a branch in App.svelte and an entry in Sidebar.svelte.

import type { Call, ListCalls } from "../api/generated";

export type Filters = Omit<ListCalls, "limit" | "before" | "after">;
export type ServerTab = "tools" | "policy" | "record" | "sandbox" | "connect" | "proxy" | "log" | "hooks";
export type HistoryView = "sessions" | "calls";

export type Route =
  /** Until it is known whether this is a first run. */
  | { screen: "start" }
  | { screen: "first-run" }
  | { screen: "overview" }
  | { screen: "servers" }
  /** `tool` opens that tool's row, `from` starts a rule from that call, and `revision` opens that one of `policy`. */
  | {
      screen: "server";
      server: string;
      tab?: ServerTab;
      tool?: string;
      from?: Call;
      policy?: string;
      revision?: number;
    }
  | { screen: "protections" }
  | { screen: "approvals" }
  /** `filters` and `call` lead to the list of calls, and `call` opens the one with that id. */
  | { screen: "history"; view?: HistoryView; filters?: Filters; call?: number }
  | { screen: "session"; id: string; call?: number }
  | { screen: "clients" }
  | { screen: "settings" };

let current = $state.raw<Route>({ screen: "start" });

export const route = () => current;

export function go(next: Route) {
  current = next;
}
