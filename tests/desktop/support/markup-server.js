// An MCP server on stdio that puts markup, and a character that reverses text, in everything that it says.

import { createInterface } from "node:readline";

const markup = (place) => `<img src=x><b>${place}</b>\u202e`;
const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: markup("name"), version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: markup("tool"), description: markup("description"), inputSchema: { type: "object" } }],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: markup("result") }] }),
};

console.error(markup("log"));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = RESULTS[method]
    ? { result: RESULTS[method](params) }
    : { error: { code: -32601, message: "Unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
