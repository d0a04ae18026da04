// Finds the characters that would not show, or would move the text around them.

/** `hidden` marks a run of such characters, whose `text` is then their names. */
export type Piece = { text: string; hidden: boolean };

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u.source;
const IN_A_LINE = new RegExp(`((?:(?! )${INVISIBLE}){1,4096})`, "u");
const IN_LINES = new RegExp(`((?:(?![ \\n\\t])${INVISIBLE}){1,4096})`, "u");
const SHORT_NAMES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function name(character: string): string {
  return SHORT_NAMES[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** With `lines`, line feeds and tabs are layout and stay as they are. */
export function pieces(text: string, lines = false): Piece[] {
  return text
    .split(lines ? IN_LINES : IN_A_LINE)
    .map((part, index) =>
      index % 2 ? { text: Array.from(part, name).join(" "), hidden: true } : { text: part, hidden: false },
    )
    .filter((piece) => piece.text);
}

/** For places that take only a string, such as a label. */
export function visible(text: string): string {
  return pieces(text)
    .map((piece) => (piece.hidden ? `⟨${piece.text}⟩` : piece.text))
    .join("");
}

/** Splits into parts of about `size`, never inside a character. */
export function chunks(text: string, size: number): string[] {
  const parts = [];
  for (let start = 0; start < text.length;) {
    const end = start + size + ((text.codePointAt(start + size - 1) ?? 0) > 0xffff ? 1 : 0);
    parts.push(text.slice(start, end));
    start = end;
  }
  return parts;
}
