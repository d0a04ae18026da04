import { call } from "../api/shell";

/** The policies that the server's grants can use: its own, then those that belong to no server. */
export async function policiesFor(server: string) {
  const [policies, servers] = await Promise.all([call("policies.list", {}), call("servers.list", {})]);
  const named = policies.filter(({ name }) => name !== "@all" && servers.every((other) => other.name !== name));
  return [{ value: server, label: "This server's policy" }, ...named.map(({ name }) => ({ value: name, label: name }))];
}
