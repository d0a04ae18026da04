// What a call is called in a list, whether it went to a server or to one of the client's own tools.

import type { Call } from "../api/generated";
import { serverName } from "../text/format";
import { fields, gist, shortened } from "../text/json";

/** The argument that says most about a built-in tool's call, as the clients name it. */
const SUBJECTS = ["command", "url", "pattern", "query", "file_path", "filePath", "notebook_path", "path"];

/** `other` stands for many tools, so it says nothing. */
export const toolOf = (call: Call) => (call.tool === "other" && call.client_tool) || call.tool;

export function serverOf({ server, unprotected }: Call): string {
  return unprotected === null ? serverName(server) : unprotected || "An MCP server";
}

export function gistOf(call: Call): string {
  const isKnown = call.client_tool !== null && call.tool !== "other";
  const given = (isKnown && fields(call.arguments)) || [];
  const [subject] = SUBJECTS.flatMap((wanted) => given.filter(({ name }) => name === wanted));
  return subject ? shortened(subject.text, call.project) : gist(call.arguments, call.project);
}

/** In a few words. A shell line speaks for itself. */
export function summary(call: Call): string {
  if (call.forgotten) return toolOf(call);
  return call.tool === "shell" && call.client_tool ? gistOf(call) : `${toolOf(call)} ${gistOf(call)}`;
}
