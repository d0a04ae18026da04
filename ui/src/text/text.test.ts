import { expect, test } from "vitest";
import { clientName, period } from "./format";
import { fields, gist, pretty } from "./json";
import { chunks, pieces, visible } from "./visible";

test("numbers keep every digit", () => {
  expect(fields('{"id":9007199254740993,"list":[1.10,1e400]}')).toEqual([
    { name: "id", text: "9007199254740993" },
    { name: "list", text: "[\n  1.10,\n  1e400\n]" },
  ]);
});

test("a string that looks like another value keeps its quotes", () => {
  const texts = fields('{"a":"5","b":"","c":"rm -rf ","d":"null","e":"two\\nlines"}')?.map((field) => field.text);
  expect(texts).toEqual(['"5"', '""', '"rm -rf "', '"null"', "two\nlines"]);
});

test("a repeated name is shown twice", () => {
  expect(gist('{"path":"/tmp","path":"/etc"}')).toBe("path: /tmp, path: /etc");
});

test("indenting agrees with JSON.stringify", () => {
  const value = { a: [], b: {}, c: [{ d: "{[,:]}" }, [[null]]], e: '"' };
  expect(pretty(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
});

test("what is not JSON is shown as it is", () => {
  for (const text of ['{"cut":"in the mid', "", "[".repeat(100_000)]) {
    expect(pretty(text)).toBe(text);
    expect(fields(text)).toBeUndefined();
  }
});

test("invisible characters are named", () => {
  expect(visible("a\u202eb\u200b\u{e0041} é\n\ud800😀")).toBe("a⟨U+202E⟩b⟨U+200B U+E0041⟩ é⟨\\n U+D800⟩😀");
  expect(pieces("a\n\tb", true)).toEqual([{ text: "a\n\tb", hidden: false }]);
});

test("chunks lose nothing and split no character", () => {
  expect(chunks("a😀😀bc", 2)).toEqual(["a😀", "😀", "bc"]);
});

test("clients' labels read as names", () => {
  const labels = ["claude-code", "vscode", "gemini-cli", "other", "my_agent 2"];
  expect(labels.map(clientName)).toEqual(["Claude Code", "VS Code", "Gemini CLI", "A client", "my_agent 2"]);
});

test("a window reads in its largest whole unit", () => {
  expect([1, 45, 60, 90, 600, 3600, 172800].map(period).join()).toBe(
    "second,45 seconds,minute,90 seconds,10 minutes,hour,2 days",
  );
});
