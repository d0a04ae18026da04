// What the mock servers share. Each is given a folder, records there what it receives, and prints its port.

import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";

export const folder = process.argv[2];

export function record(entry) {
  fs.appendFileSync(path.join(folder, "received.jsonl"), JSON.stringify(entry) + "\n");
}

export async function receive(request) {
  const body = await text(request);
  const message = body ? JSON.parse(body) : {};
  record({ verb: request.method, url: request.url, headers: request.headers, ...message });
  return message;
}

// What the test has asked for since the start.
export function settings() {
  const file = path.join(folder, "settings.json");
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
}

export function json(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function listen(server) {
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.address().port)));
}

export const hello = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "mock", version: "1" } };
export const done = { content: [{ type: "text", text: "done" }] };

process.stdin.on("end", () => process.exit()).resume();
