// A browser that records the address that it is given, and follows redirects on loopback with their cookies.

import fs from "node:fs";

const [log, address] = process.argv.slice(2);
fs.appendFileSync(log, address + "\n");

const cookies = new Map();
for (let url = new URL(address); ["127.0.0.1", "localhost"].includes(url?.hostname); ) {
  // A stranger comes first, whose code must not be taken.
  if (url.pathname === "/callback") await fetch(`${url.origin}/callback?code=forged&state=guessed`);
  const response = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
  for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  url = response.headers.has("location") ? new URL(response.headers.get("location"), url) : null;
}
