import { expect, test } from "vitest";
import { items } from "./draft";
import { fieldsOf } from "./fields";
import { suggest } from "./suggest";

const kinds = (schema: unknown) => fieldsOf(JSON.stringify(schema)).map(({ path, kind }) => `${path} ${kind}`);

test("fields are found in lists, unions and references, the telling ones first", () => {
  const properties = {
    limit: { anyOf: [{ type: "integer" }, { type: "null" }] },
    query: { type: "string", description: "A search" },
    files: { type: "array", items: { $ref: "#/$defs/File" } },
    "a.b": { type: "string" },
  };
  const $defs = { File: { properties: { filePath: { type: "string" }, mode: { enum: ["r", "w"] } } } };
  expect(kinds({ properties, $defs })).toEqual([
    "args.files.*.filePath path",
    "args.files.*.mode choice",
    "args.limit number",
    "args.query text",
  ]);
});

test("a schema that is broken or refers to itself still gives an answer", () => {
  expect(fieldsOf("{")).toEqual([]);
  expect(kinds({ properties: 3, anyOf: "x" })).toEqual([]);
  expect(
    kinds({ properties: { next: { $ref: "#/properties" }, loop: { anyOf: [{ $ref: "#/properties/loop" }] } } }),
  ).toEqual(["args.next text"]);
});

test.each([
  ['{"path": "/srv/app/src/a.ts", "content": "x"}', "path_within", '["${project}/src"]'],
  ['{"path": "/srv/app-old/a.ts"}', "path_within", '["/srv/app-old"]'],
  ['{"path": "/home/ann/notes.txt"}', "path_within", '["/home/ann/notes.txt"]'],
  ['{"urls": ["https://a.example/1", "https://a.example:8/2"]}', "host_in", '["a.example"]'],
  ['{"command": "git status -s"}', "command_is", '["git status"]'],
  ['{"command": "cd api && CI=1 npm test; ls"}', "command_is", '["npm test"]'],
  ['{"sql": "DELETE FROM t"}', "sql_like", '["DELETE FROM t"]'],
  ['{"amount": 9007199254740993}', "gte", "9007199254740993"],
  ['{"key": "[redacted GitHub token]", "branch": "main"}', "eq", '"main"'],
])("%s suggests %s %s", (json, op, value) => {
  expect(suggest({ tool: "a", arguments: json, project: "/srv/app" }, [])).toMatchObject([{ op, value }]);
});

test("a list's items keep their spelling", () => {
  expect(items('[9007199254740993, "a, b", 1.0]')).toEqual(["9007199254740993", '"a, b"', "1.0"]);
});
