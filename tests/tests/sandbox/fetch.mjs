// A server that fetches with Node's own `fetch`, which heeds no proxy variable.

import { createInterface } from "node:readline";

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = method === "tools/call" && fetch(params.arguments.url).then((response) => response.text());
  const result = {
    protocolVersion: params?.protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "fetch", version: "1" },
    tools: [{ name: "fetch", inputSchema: { type: "object", properties: { url: { type: "string" } } } }],
    content: [{ type: "text", text: reply ? await reply.catch((error) => error.cause.code) : "" }],
  };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
