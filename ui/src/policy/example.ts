// Arguments to start from when trying a call.

const EMPTY = new Map<unknown, unknown>([
  ["number", 0],
  ["integer", 0],
  ["boolean", false],
  ["array", []],
  ["object", {}],
]);

/** The schema's required arguments, or else its first two, each with an empty value of its type. */
export function example(schema: string | null | undefined): string {
  try {
    const { required, properties } = JSON.parse(schema ?? "");
    const value = (name: string) => properties?.[name]?.enum?.[0] ?? EMPTY.get(properties?.[name]?.type) ?? "";
    const names: string[] = required?.length ? required : Object.keys(properties).slice(0, 2);
    return JSON.stringify(Object.fromEntries(names.map((name) => [name, value(name)])), null, 2);
  } catch {
    return "{}";
  }
}
