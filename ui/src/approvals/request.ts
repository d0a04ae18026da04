// What a question is about when it is no tool call, for which the gateway reads no effect.

import type { Approval } from "../api/generated";

export type Part = { label: string; text: string };

/** Fields of a sampling request that give the model nothing more to read or to do. */
const PLAIN = ["messages", "systemPrompt", "maxTokens", "temperature", "stopSequences", "modelPreferences", "_meta"];
const MAX_PARTS = 50;

export const isSampling = ({ method }: Pick<Approval, "method">) => method === "sampling/createMessage";

const fields = (value: unknown) => Object(value) as Record<string, unknown>;

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}

/** `whole` is false where the arguments hold something that matters and that the parts do not show. */
export function request(approval: Pick<Approval, "method" | "tool" | "arguments">): { parts: Part[]; whole: boolean } {
  if (approval.method.startsWith("resources/")) return { parts: [{ label: "URI", text: approval.tool }], whole: true };
  if (!isSampling(approval)) return { parts: [], whole: true };
  const params = fields(parse(approval.arguments));
  const blocks = [params.messages ?? []].flat().flatMap((message) => {
    const { role, content } = fields(message);
    const label = role === "assistant" ? "Assistant" : "User";
    return [content].flat().map((block) => ({ label, text: fields(block).type === "text" && fields(block).text }));
  });
  const all = params.systemPrompt === undefined ? blocks : [{ label: "System", text: params.systemPrompt }, ...blocks];
  const parts = all.filter((part): part is Part => typeof part.text === "string").slice(0, MAX_PARTS);
  return { parts, whole: parts.length === all.length && Object.keys(params).every((key) => PLAIN.includes(key)) };
}
