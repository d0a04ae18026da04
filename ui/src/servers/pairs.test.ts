import { expect, test } from "vitest";
import { pairs } from "./pairs";

test("reads variables as an .env file has them, and headers", () => {
  expect(pairs('# keys\r\nexport A="b=c"\r\n\r\nD=', "=")).toEqual({ A: "b=c", D: "" });
  expect(pairs("Authorization: Bearer a:b", ":")).toEqual({ Authorization: "Bearer a:b" });
  expect(() => pairs("A=1\nsecret", "=")).toThrow("Line 2 must look like NAME=value.");
});
