/** Reads lines of `NAME=value` or `Name: value`. Messages never repeat a line, which may hold a secret. */
export function pairs(text: string, separator: "=" | ":"): Record<string, string> {
  const found = new Map<string, string>();
  for (const [index, line] of text.split("\n").entries()) {
    if (!line.trim() || line.trim().startsWith("#")) continue;
    const at = line.indexOf(separator);
    const name = line
      .slice(0, Math.max(at, 0))
      .trim()
      .replace(/^export\s+/, "");
    if (!name || /\s/.test(name)) {
      throw new Error(`Line ${index + 1} must look like ${separator === "=" ? "NAME=value" : "Name: value"}.`);
    }
    if (found.has(name)) throw new Error(`Line ${index + 1} sets ${name} again. Keep one of them.`);
    const value = line.slice(at + 1).trim();
    found.set(name, separator === "=" ? value.replace(/^(["'])(.*)\1$/, "$2") : value);
  }
  return Object.fromEntries(found);
}
