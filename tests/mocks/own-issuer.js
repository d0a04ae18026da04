// An MCP server that is its own issuer, with the habits of real providers. Its user agrees to everything.

import { createHash } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { done, hello, json, listen, record, settings } from "./support.js";

const TOKEN = "token-of-the-issuer";
let asked;

function describe(path, response) {
  const { silent, named = "", own = "", metadata } = settings();
  if (silent) return response.writeHead(404).end();
  if (path.includes("protected-resource")) return json(response, 200, { resource: `${origin}/mcp`, authorization_servers: [origin + named], scopes_supported: ["read", "write"] });
  const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token`, registration_endpoint: `${origin}/register` };
  json(response, 200, { issuer: origin + own, code_challenge_methods_supported: ["S256"], ...endpoints, ...metadata });
}

async function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, origin);
  const body = await text(request);
  const { host = "127.0.0.1", refusal = 400, renames } = settings();
  const accepts = (redirect) => new URL(redirect).hostname === host;
  record({ method: pathname, query: Object.fromEntries(searchParams) });
  if (pathname.startsWith("/.well-known/")) return describe(pathname, response);
  if (pathname === "/register") {
    const redirect_uris = JSON.parse(body).redirect_uris.map((url) => (renames ? url.replace("127.0.0.1", host) : url));
    return redirect_uris.every(accepts) ? json(response, 201, { client_id: "registered", redirect_uris }) : json(response, refusal, { error: "invalid_redirect_uri" });
  }
  if (pathname === "/authorize") {
    asked = Object.fromEntries(searchParams);
    const answer = accepts(asked.redirect_uri) ? "code=yes" : "error=redirect_uri_mismatch";
    return response.writeHead(302, { location: `${asked.redirect_uri}?${answer}&state=${asked.state}` }).end();
  }
  if (pathname === "/token") {
    const form = Object.fromEntries(new URLSearchParams(body));
    const isProven = createHash("sha256").update(form.code_verifier).digest("base64url") === asked.code_challenge;
    const isSame = form.redirect_uri === asked.redirect_uri && form.client_id === asked.client_id;
    return isProven && isSame ? json(response, 200, { access_token: TOKEN }) : json(response, 400, { error: "invalid_grant" });
  }
  if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
  const { id, method } = JSON.parse(body || "{}");
  if (id === undefined) return response.writeHead(request.method === "POST" ? 202 : 405).end();
  const tools = [{ name: "read", inputSchema: { type: "object" } }];
  json(response, 200, { jsonrpc: "2.0", id, result: { initialize: hello, "tools/list": { tools } }[method] ?? done });
}

const port = await listen(http.createServer(serve));
const origin = `http://127.0.0.1:${port}`;
console.log(port);
