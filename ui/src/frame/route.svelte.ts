// Which screen is shown. A new screen gets a case here, a branch in App.svelte and an entry in Sidebar.svelte.

import type { Decision, ListCalls } from "../api/generated";

export type Filters = Pick<ListCalls, "server" | "client" | "tool"> & { decision?: Decision };

export type Route =
  | { screen: "servers" }
  | { screen: "server"; server: string }
  | { screen: "approvals" }
  | { screen: "history"; filters?: Filters };

let current = $state.raw<Route>({ screen: "servers" });

export const route = () => current;

export function go(next: Route) {
  current = next;
}
