// Which of the things that wait is shown.

/** Made while a component starts. */
export class Queue<T> {
  /** What is shown stays for as long as it is listed, whatever comes before it; then the first takes its place. */
  chosen = $state<string>();
  #items: () => T[];
  #key: (item: T) => string;

  constructor(items: () => T[], key: (item: T) => string) {
    this.#items = items;
    this.#key = key;
    $effect(() => this.step(0));
  }

  get items(): T[] {
    return this.#items();
  }

  get index(): number {
    return Math.max(this.items.map(this.#key).indexOf(this.chosen ?? ""), 0);
  }

  get current(): T | undefined {
    return this.items[this.index];
  }

  step(by: number) {
    const next = this.items.at((this.index + by) % this.items.length);
    this.chosen = next && this.#key(next);
  }
}
