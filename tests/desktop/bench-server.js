// An MCP server on stdio for the benchmark: 500 tools, each of which answers at once.

import { createInterface } from "node:readline";

const VERBS = ["get", "list", "create", "update", "delete"];
const tools = Array.from({ length: 500 }, (_, index) => ({
  name: `${VERBS[index % VERBS.length]}_record_${index}`,
  description: `Works on the records of collection ${index}, and returns the fields that were asked for.`,
  inputSchema: { type: "object", properties: { id: { type: "number" }, path: { type: "string" } } },
}));
const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "bench", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": () => ({ content: [{ type: "text", text: "Done." }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = RESULTS[method]
    ? { result: RESULTS[method](params) }
    : { error: { code: -32601, message: "Unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
