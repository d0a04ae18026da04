/**
 * The text of a field that shows a stored value. The echo of one save may come while the user types the next, so what
 * is being typed stays until they leave the field. What was not saved does not stay.
 */
export class Typed {
  #stored: () => string;
  #editing = $state<string>();
  #saving = $state.raw<{ text: string }>();
  /** The stored value, or what was saved since it was last fetched. */
  #shown: string;

  constructor(stored: () => string) {
    this.#stored = stored;
    this.#shown = $derived(stored());
  }

  get text() {
    return this.#editing ?? this.#saving?.text ?? this.#shown;
  }

  set text(text: string) {
    this.#editing = text;
  }

  /** For the field's `change`. Unless `write` resolves to true, the field goes back to the stored value. */
  async save(write: (text: string) => Promise<boolean> | boolean) {
    const saving = (this.#saving = { text: this.text });
    const before = this.#stored();
    this.leave();
    try {
      if ((await write(saving.text)) && this.#stored() === before) this.#shown = saving.text;
    } finally {
      if (this.#saving === saving) this.#saving = undefined;
    }
  }

  /** For its `blur`. */
  leave = () => {
    this.#editing = undefined;
  };
}
