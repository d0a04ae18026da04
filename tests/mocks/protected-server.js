// An MCP server behind a real authorization server, oidc-provider, whose user agrees to everything.
// The settings make either of them misbehave.

import http from "node:http";
import Provider from "oidc-provider";
import { done, hello, json, listen, receive, record, settings } from "./support.js";

console.info = () => {};
const [issuing, serving] = [http.createServer(), http.createServer()];
const issuer = `http://127.0.0.1:${await listen(issuing)}`;
const origin = `http://127.0.0.1:${await listen(serving)}`;
const resource = `${origin}/mcp`;
const { app } = settings();

const provider = new Provider(issuer, {
  clients: app ? [{ ...app, grant_types: ["authorization_code", "refresh_token"] }] : [],
  scopes: ["openid", "offline_access", "read", "write"],
  pkce: { required: () => true },
  rotateRefreshToken: true,
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: !app },
    revocation: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo: (_, audience) => ({ audience, scope: "read write", accessTokenFormat: "opaque" }) },
  },
});

// In order. The server refuses the first `expired` of them.
const issued = [];

provider.use(async (context, next) => {
  const { outage, withdrawn, metadata, iss, claimed_life } = settings();
  if (context.path === "/token" && (outage || withdrawn)) {
    context.status = outage ? 503 : 400;
    context.body = { error: outage ? "temporarily_unavailable" : "invalid_grant" };
    record({ method: "refused" });
    while (settings().held) await new Promise((resolve) => setTimeout(resolve, 25));
    return;
  }
  await next();
  if (context.path.startsWith("/.well-known") && context.status === 200) Object.assign(context.body, metadata);
  if (context.path === "/token" && context.status === 200) issued.push(context.body.access_token);
  if (context.path === "/token" && claimed_life) context.body.expires_in = claimed_life;
  if (context.method === "POST") record({ method: context.oidc?.params?.grant_type ?? context.path, answer: context.body });
  const location = context.response.get("location");
  if (iss !== undefined && location?.includes("code=")) context.set("location", location.replace(/&iss=[^&]*/, iss && `&iss=${iss}`));
});

const provide = provider.callback();
issuing.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return provide(request, response);
  const { params } = await provider.interactionDetails(request, response);
  if (settings().deny) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  await provider.interactionFinished(request, response, { login: { accountId: "user" }, consent: { grantId: await grant.save() } });
});

serving.on("request", async (request, response) => {
  if (request.url === "/described") return json(response, 200, { resource, authorization_servers: [issuer], ...settings().described });
  const { id, method, params } = await receive(request);
  const value = request.headers.authorization?.replace("Bearer ", "");
  const token = value && issued.indexOf(value) >= (settings().expired ?? 0) && (await provider.AccessToken.find(value));
  const challenge = (status, words) => response.writeHead(status, { "www-authenticate": `Bearer ${words}, resource_metadata="${origin}/described"` }).end();
  if (token?.aud !== resource) return challenge(401, 'scope="read"');
  if (params?.name === "write" && !token.scopes.has("write")) return challenge(403, 'error="insufficient_scope", scope="write"');
  if (id === undefined) return response.writeHead(request.method === "POST" ? 202 : 405).end();
  if (method === "tools/call") record({ method: "ran", scope: token.scope });
  const tools = ["read", "write"].map((name) => ({ name, inputSchema: { type: "object" } }));
  json(response, 200, { jsonrpc: "2.0", id, result: { initialize: hello, "tools/list": { tools } }[method] ?? done });
});

console.log(new URL(origin).port);
