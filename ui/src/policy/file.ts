// A policy's file.

const MAX_BYTES = 4 << 20;

export const isYaml = (path: string) => /\.ya?ml$/.test(path);

/** Reads UTF-8, or UTF-16 after its byte-order mark. Throws a message that names the fix. */
export async function readPolicy(file: File): Promise<string> {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than a policy can be, 4 MiB. Choose another.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const mark = bytes.subarray(0, 2).join();
  const encoding = mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not text. Choose a JSON or YAML file.`);
  }
}
