import { expect, test } from "vitest";
import { request } from "./request";

const sampling = (params: unknown) =>
  request({ method: "sampling/createMessage", tool: "", arguments: JSON.stringify(params) });
const says = (text: string) => ({ role: "user", content: { type: "text", text } });

test("a sampling request reads as its conversation", () => {
  expect(sampling({ systemPrompt: "Be brief.", messages: [says("Hello")], maxTokens: 9 })).toEqual({
    parts: [
      { label: "System", text: "Be brief." },
      { label: "User", text: "Hello" },
    ],
    whole: true,
  });
});

test.each([
  { messages: [says("Hello")], includeContext: "allServers" },
  { messages: [says("Hello")], tools: [{ name: "run" }] },
  { messages: [says("Hello"), { role: "user", content: [{ type: "image", text: "A cat" }] }] },
  { messages: [says("Hello"), null, 7] },
  { messages: Array.from({ length: 51 }, () => says("Hello")) },
])("more than its text is not passed off as the whole of it: %#", (params) => {
  expect(sampling(params).whole).toBe(false);
});
