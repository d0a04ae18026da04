import { expect, test } from "vitest";
import { fromSnippet, pairs } from "./launch";

const entry = '{"command": "npx", "args": ["-y", "files"], "env": {"PORT": 80}}';
const files = { name: "files", launch: { kind: "local", command: ["npx", "-y", "files"], env: { PORT: "80" } } };

test.each([
  `{"mcpServers": {"files": ${entry}}}`,
  `{"mcp": {"inputs": [], "servers": {"files": ${entry}}}}`,
  `{"context_servers": {"files": {"command": {"path": "npx", "args": ["-y", "files"], "env": {"PORT": "80"}}}}}`,
  `{"files": ${entry}}`,
  `"files": ${entry},`,
  `\ufeff{\r\n// mine\r\n\u00a0"mcpServers": {"files": ${entry},},\r\n}`,
  '```json\n{"mcpServers": {"files": ' + entry + "}}\n```\n",
])("reads %j", (snippet) => {
  expect(fromSnippet(snippet, "")).toEqual([files]);
});

test("a lone entry takes the name that was typed", () => {
  expect(fromSnippet(entry, "files")).toEqual([files]);
  expect(() => fromSnippet(entry, "")).toThrow("Fill in the name");
});

test("reads a remote server, even one named like a container", () => {
  expect(fromSnippet('{"mcp": {"serverUrl": "https://a.example", "headers": {"A": "b"}}}', "")).toEqual([
    { name: "mcp", launch: { kind: "remote", url: "https://a.example", headers: { A: "b" } } },
  ]);
});

test.each([
  ['{\n"a": 1\n"b": 2}', "Line 3 is not valid JSON (comma expected)"],
  [" ", "Paste a snippet"],
  ["[]", "must be a JSON object"],
  ['{"mcpServers": {}}', "no server"],
  ['{"a": {"args": []}}', "a has neither"],
  ['{"a": {"command": "x", "args": [{}]}}', "“args” of a"],
])("names the mistake in %j", (snippet, message) => {
  expect(() => fromSnippet(snippet, "")).toThrow(message);
});

test("reads variables as an .env file has them, and headers", () => {
  expect(pairs('# keys\r\nexport A="b=c"\r\n\r\nD=', "=")).toEqual({ A: "b=c", D: "" });
  expect(pairs("Authorization: Bearer a:b", ":")).toEqual({ Authorization: "Bearer a:b" });
  expect(() => pairs("A=1\nsecret", "=")).toThrow("Line 2 must look like NAME=value.");
});
