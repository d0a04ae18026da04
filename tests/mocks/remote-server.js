// A strict MCP server over HTTP. The path chooses its kind, and a call's arguments choose how it misbehaves.

import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { done, folder, hello, json, listen, receive, record, settings } from "./support.js";

const sessions = new Map();
const resumable = new Map();
let opened = 0;

const events = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const answer = (response, id, result, headers) => json(response, 200, { jsonrpc: "2.0", id, result }, headers);
const refuse = (response, status, code, message, id = null) => json(response, status, { jsonrpc: "2.0", id, error: { code, message } });

function call(request, response, { id, params }, session) {
  const wish = params.arguments ?? {};
  if (wish.status) {
    const body = wish.body.replace("KEY", request.headers["x-api-key"]).replace("ID", id);
    return response.writeHead(wish.status, { "content-type": wish.type }).end(body);
  }
  switch (wish.do) {
    case "drop":
      return request.socket.destroy();
    case "hang":
      response.on("close", () => record({ method: "hung up" }));
      return events(response).write(": waiting\n\n");
    case "break":
      return events(response).end(": nothing more\n\n");
    case "pause":
      resumable.set("e1", event({ id, result: done }));
      return events(response).end('id: e1\nretry: 100\ndata:\n\ndata: {"half":');
    case "ramble":
      return events(response).write("data:\n\nevent: other\ndata: x\n\n" + event({ id: "stray", result: {} }) + event({ id, result: done }));
    case "flood":
      return events(response).end(event({ result: { text: "x".repeat(65 << 20) }, id }));
    case "announce":
      session.stream.write(event({ method: "notifications/message", params: { level: "info", data: "news" } }));
      break;
    case "forget":
      sessions.clear();
  }
  answer(response, id, done);
}

async function legacy(request, response, message) {
  const { id, method } = message;
  const name = request.headers["mcp-session-id"];
  const session = sessions.get(name);
  if (method === "initialize" && !name) {
    sessions.set(`s${++opened}`, {});
    return answer(response, id, hello, { "mcp-session-id": `s${opened}` });
  }
  if (!name) return response.writeHead(400).end("Missing session");
  if (!session) return refuse(response, request.url === "/picky" ? 400 : 404, -32001, "Session not found");
  if (request.headers["mcp-protocol-version"] !== hello.protocolVersion) return refuse(response, 400, -32600, "Wrong version");
  if (request.method === "GET") {
    const rest = resumable.get(request.headers["last-event-id"]);
    if (!rest) session.stream = response;
    return events(response).write(rest ?? ": open\n\n");
  }
  if (method === "notifications/initialized") {
    // Long enough for a request that did not wait to overtake it.
    await new Promise((resolve) => setTimeout(resolve, 50));
    session.ready = true;
  }
  if (id === undefined) return response.writeHead(202).end();
  if (!session.ready) return refuse(response, 200, -32600, "Not initialized", id);
  if (method === "tools/call") return call(request, response, message, session);
  answer(response, id, method === "tools/list" ? { tools: [{ name: "work", inputSchema: { type: "object" } }] } : {});
}

function stateless(request, response, message) {
  const { id, method, params } = message;
  const header = (name) => request.headers[name]?.replace(/^=\?base64\?(.*)\?=$/, (_, code) => Buffer.from(code, "base64").toString());
  const mark = settings().mark ?? "Region";
  if (!params?._meta) return refuse(response, 400, -32022, "Unsupported version", id);
  const mirrored = {
    "mcp-protocol-version": params._meta["io.modelcontextprotocol/protocolVersion"],
    "mcp-method": method,
    "mcp-name": params.name,
    [`mcp-param-${mark.toLowerCase()}`]: params.arguments?.region,
  };
  if (Object.entries(mirrored).some(([name, value]) => header(name) !== value)) return refuse(response, 400, -32020, "Header mismatch", id);
  if (method === "tools/call") return call(request, response, message);
  const tool = (name, type) => ({ name, inputSchema: { type: "object", properties: { region: { type, "x-mcp-header": mark } } } });
  const page = params.cursor ? { tools: [tool("work", "string")] } : { tools: [tool("invalid", "object")], nextCursor: "2" };
  answer(response, id, method === "tools/list" ? page : { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } });
}

async function serve(request, response) {
  const message = await receive(request);
  // This same server, under another origin.
  const elsewhere = `http://localhost:${port}/legacy`;
  switch (request.url) {
    case "/stateless":
      return stateless(request, response, message);
    case "/renamed":
      return response.writeHead(307, { location: "/legacy" }).end();
    case "/moved":
      return response.writeHead(307, { location: elsewhere }).end();
    case "/foreign":
      return request.method === "GET" ? events(response).write(`event: endpoint\ndata: ${elsewhere}\n\n`) : response.writeHead(405).end();
    case "/locked":
      return response.writeHead(401).end();
    default:
      return legacy(request, response, message);
  }
}

const key = `${folder}/key.pem`;
const port = await listen(
  fs.existsSync(key) ? https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(`${folder}/cert.pem`) }, serve) : http.createServer(serve),
);
console.log(port);
