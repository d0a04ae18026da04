// A session in words, the same in the list and on its own screen.

import type { Session, SessionServer } from "../api/generated";
import { clientName, serverName } from "../text/format";

export function title({ client, project }: Session): string {
  const folder = project?.split(/[\\/]/).filter(Boolean).at(-1);
  return folder ? `${clientName(client)} in ${folder}` : clientName(client);
}

export function serversOf({ servers }: Session): string {
  const name = ({ server, unprotected }: SessionServer) =>
    unprotected ? `${server || "an MCP server"} (not protected)` : serverName(server);
  return servers.map(name).join(", ");
}
