// Runs the official TypeScript client: `node typescript.js PLAN`. See tests/official_clients.rs for the plan.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { mode, url, token, command, calls } = JSON.parse(process.argv[2]);
const transport = url
  ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
  : new StdioClientTransport({ command: command[0], args: command.slice(1), env: process.env });
const client = new Client({ name: "typescript", version: "1" }, { versionNegotiation: { mode } });

await client.connect(transport);
const seen = { revision: client.getNegotiatedProtocolVersion(), results: [], progress: [] };
seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
for (const call of calls) {
  const result = await client.callTool(call, { onprogress: ({ progress }) => seen.progress.push(progress) });
  seen.results.push({ failed: result.isError === true, text: result.content[0].text });
}
await client.close();
console.log(JSON.stringify(seen));
