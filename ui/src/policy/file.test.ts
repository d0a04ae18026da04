import { expect, test } from "vitest";
import { readPolicy } from "./file";

const read = (bytes: number[] | Uint8Array) => readPolicy(new File([new Uint8Array(bytes)], "policy.json"));

test("each encoding gives the same text, without its mark", async () => {
  expect(await read([0xc3, 0xa9])).toBe("é");
  expect(await read([0xef, 0xbb, 0xbf, 0xc3, 0xa9])).toBe("é");
  expect(await read([0xff, 0xfe, 0xe9, 0x00])).toBe("é");
  expect(await read([0xfe, 0xff, 0x00, 0xe9])).toBe("é");
});

test("a file that is not text, or is too large, is refused by name", async () => {
  await expect(read([0x89, 0x50])).rejects.toThrow("policy.json is not text");
  await expect(read(new Uint8Array((4 << 20) + 1))).rejects.toThrow("policy.json is larger");
});
