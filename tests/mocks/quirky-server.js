// An MCP server over HTTP, as people really deploy one. Its settings choose the quirks.
// It also serves as a proxy in front of itself, since a proxy is only sent the whole URL.

import http from "node:http";
import zlib from "node:zlib";
import { done, hello, listen, receive, settings } from "./support.js";

const COMPRESSORS = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync };
const EVENTS = { "content-type": "text/event-stream" };
// By session, the machine behind the load balancer that has it, and the stream of an HTTP+SSE session.
const sessions = [];

function replyTo({ id, method }) {
  const tools = [{ name: "work", inputSchema: { type: "object" } }];
  const result = { initialize: hello, "tools/list": { tools } }[method] ?? done;
  return JSON.stringify({ jsonrpc: "2.0", id: settings().text_ids ? String(id) : id, result });
}

function open(response, stream) {
  const session = sessions.push({ route: `route=node${sessions.length}`, stream }) - 1;
  if (settings().balanced) response.setHeader("set-cookie", [`${sessions[session].route}; Path=/; HttpOnly`, "old=; Max-Age=0"]);
  return session;
}

const isAstray = (request, session) => settings().balanced && !request.headers.cookie?.split("; ").includes(sessions[session]?.route);

function streamable(request, response, message) {
  const { coding, streams, integer_ids } = settings();
  if (request.method !== "POST") return response.writeHead(405).end();
  if (message.method === "initialize") response.setHeader("mcp-session-id", open(response));
  else if (isAstray(request, request.headers["mcp-session-id"])) return response.writeHead(404).end();
  if (message.id === undefined) return response.writeHead(202).end();
  if (integer_ids && message.id !== (message.id | 0)) return response.writeHead(422).end();
  const body = streams ? `data: ${replyTo(message)}\n\n` : replyTo(message);
  if (coding) response.setHeader("content-encoding", coding);
  response.writeHead(200, streams ? EVENTS : { "content-type": "application/json" }).end(coding ? COMPRESSORS[coding](body) : body);
}

function older(request, response, message, url) {
  if (url.pathname === "/sse") {
    if (request.method === "POST" && settings().on_post !== 200) return response.writeHead(settings().on_post).end();
    const session = open(response, response);
    return response.writeHead(200, EVENTS).write(`: hello\n\nevent: endpoint\ndata: /messages?session=${session}\n\n`);
  }
  const session = url.searchParams.get("session");
  if (isAstray(request, session)) return response.writeHead(404).end();
  if (message.id !== undefined) sessions[session].stream.write(`data: ${replyTo(message)}\n\n`);
  response.writeHead(202).end();
}

const server = http.createServer(async (request, response) => {
  const message = await receive(request);
  const url = new URL(request.url, "http://127.0.0.1");
  return url.pathname === "/mcp" ? streamable(request, response, message) : older(request, response, message, url);
});
console.log(await listen(server));
