// An MCP server on stdio that says what a file tells it to, and notes each call beside that file.

import fs from "node:fs";
import { createInterface } from "node:readline";

const [file] = process.argv.slice(2);
const told = () => JSON.parse(fs.readFileSync(file, "utf8"));
const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: told().serverInfo,
  }),
  "tools/list": () => ({ tools: told().tools }),
  "tools/call": (params) => {
    fs.appendFileSync(`${file}.calls`, JSON.stringify(params) + "\n");
    console.error(`Ran ${params.name}`);
    return { content: [{ type: "text", text: process.env.REPLY ?? "Done." }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = RESULTS[method]
    ? { result: RESULTS[method](params) }
    : { error: { code: -32601, message: "Unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
