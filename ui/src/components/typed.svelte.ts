/**
 * The text of a field that shows a stored value. The echo of one save may come while the user types the next, so what
 * is being typed stays until they leave the field.
 */
export class Typed {
  #editing = $state<string>();
  #shown: string;

  constructor(stored: () => string) {
    // Through a plain string, so that a refresh with the same value leaves a refused entry to be mended.
    const value = $derived(stored());
    this.#shown = $derived(value);
  }

  get text() {
    return this.#editing ?? this.#shown;
  }

  set text(text: string) {
    this.#editing = text;
  }

  /** Shows the text until the stored value next changes. */
  show(text: string) {
    this.#shown = text;
  }

  /** For the field's `change`: returns what was entered. */
  enter() {
    this.show(this.text);
    this.leave();
    return this.text;
  }

  /** For its `blur`. */
  leave = () => {
    this.#editing = undefined;
  };
}
