// CodeMirror, set up for a policy. Loaded on first use, so that no other screen waits for it.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import * as view from "@codemirror/view";
import { Tag, tags } from "@lezer/highlight";
import type { Problem } from "../api/generated";
import { visible } from "../text/visible";

const decisions = { allow: Tag.define(), ask: Tag.define(), deny: Tag.define() };

/** Comments, keys and decisions, in JSON with comments and in YAML alike. The gateway does the real parsing. */
const language = StreamLanguage.define({
  tokenTable: decisions,
  startState: () => ({ comment: false }),
  token(stream, state) {
    if (state.comment || stream.match("/*")) {
      state.comment = !stream.match(/^.*?\*\//);
      if (state.comment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/^(\/\/|#).*/)) return "comment";
    if (!stream.match(/^("(\\.|[^"\\])*"?|'[^']*'?|\w([\w.*/-]|:\/\/)*)/)) {
      stream.next();
      return "punctuation";
    }
    const decision = /^"?(allow|ask|deny)(_if)?"?$/.exec(stream.current())?.[1];
    return decision ?? (stream.match(/^\s*:/, false) ? "propertyName" : null);
  },
});

const highlight = HighlightStyle.define([
  { tag: tags.comment, color: "var(--ink-faint)", fontStyle: "italic" },
  { tag: tags.punctuation, color: "var(--ink-faint)" },
  { tag: tags.propertyName, color: "var(--ink)", fontWeight: "600" },
  ...Object.entries(decisions).map(([name, tag]) => ({ tag, color: `var(--${name})`, fontWeight: "600" })),
]);

const theme = view.EditorView.theme({
  "&": { height: "100%", color: "var(--ink-soft)", fontSize: "var(--text-small)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-code)", fontVariantLigatures: "none", lineHeight: "1.65" },
  ".cm-scroller::-webkit-scrollbar": { width: "10px", height: "10px" },
  ".cm-scroller::-webkit-scrollbar-corner": { background: "none" },
  ".cm-scroller::-webkit-scrollbar-thumb": {
    border: "2px solid transparent",
    borderRadius: "5px",
    background: "var(--line-strong) padding-box",
  },
  ".cm-content": { padding: "10px 0", caretColor: "var(--ink)" },
  // A wrapped line goes on further in than a rule starts.
  ".cm-line": { paddingLeft: "calc(6px + 6ch)", textIndent: "-6ch" },
  ".cm-gutters": { border: "none", background: "var(--surface)", color: "var(--ink-faint)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "40px", padding: "0 10px 0 8px" },
  ".cm-activeLine": { background: "none" },
  "&.cm-focused .cm-activeLine, &.cm-focused .cm-matchingBracket": { background: "var(--selected)" },
  ".cm-specialChar": { background: "var(--deny-wash)", color: "var(--deny)" },
  // The usual squiggle is an image, which the content security policy need not allow.
  ".cm-lintRange.cm-lintRange": { backgroundImage: "none", textDecoration: "underline wavy var(--ask)" },
  ".cm-lintRange.cm-lintRange-error": { backgroundColor: "var(--deny-wash)", textDecorationColor: "var(--deny)" },
  ".cm-tooltip": { border: "none", background: "var(--raised)", boxShadow: "var(--shadow-large)", maxWidth: "380px" },
  ".cm-diagnostic": { borderLeft: "3px solid var(--ask)", color: "var(--ink)", fontFamily: "var(--font)" },
  ".cm-diagnostic-error": { borderLeftColor: "var(--deny)" },
});

function nameInvisible(code: number) {
  const span = document.createElement("span");
  span.className = "cm-specialChar";
  span.textContent = visible(String.fromCodePoint(code));
  return span;
}

export class CodeEditor {
  #view: view.EditorView;

  /** In a shadow root CodeMirror adopts its style sheet, where in the page it would need a forbidden inline one. */
  constructor(host: HTMLElement, doc: string, onchange: (text: string) => void) {
    const root = host.attachShadow({ mode: "open" });
    const extensions = [
      view.lineNumbers(),
      view.EditorView.lineWrapping,
      view.highlightActiveLine(),
      view.highlightSpecialChars({ addSpecialChars: /[\p{Cf}\u00a0\u3164]/u, render: nameInvisible }),
      history(),
      bracketMatching(),
      language,
      syntaxHighlighting(highlight),
      theme,
      view.keymap.of([...defaultKeymap, ...historyKeymap]),
      view.EditorView.contentAttributes.of({ "aria-label": "The policy's text", tabindex: "0" }),
      view.EditorView.updateListener.of(({ docChanged, state }) => docChanged && onchange(state.doc.toString())),
    ];
    this.#view = new view.EditorView({ root, parent: root, doc, extensions });
  }

  /** Replaces only what differs, so that the cursor and the scroll position stay. */
  show(text: string) {
    const old = this.#view.state.doc.toString();
    if (old === text) return;
    const shorter = Math.min(old.length, text.length);
    let [from, tail] = [0, 0];
    while (from < shorter && old[from] === text[from]) from++;
    while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
    this.#view.dispatch({ changes, annotations: Transaction.userEvent.of("replace") });
  }

  mark(problems: Problem[]) {
    const diagnostics = problems.map(({ error, span, message, help }): Diagnostic => ({
      from: this.#within(span?.from ?? 0),
      to: this.#within(span?.to ?? 0),
      severity: error ? "error" : "warning",
      message: visible(help ? `${message}; ${help}` : message),
    }));
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  select(from: number, to: number) {
    const [anchor, head] = [this.#within(from), this.#within(to)];
    const effects = view.EditorView.scrollIntoView(anchor, { y: "center" });
    this.#view.dispatch({ selection: { anchor, head }, effects });
    this.#view.focus();
  }

  destroy() {
    this.#view.destroy();
  }

  #within(position: number) {
    return Math.min(position, this.#view.state.doc.length);
  }
}
