// The one passing message at the bottom of the window.

import { Failure } from "../api/shell";

type Message = { text: string; failed?: boolean; undo?: () => void };

const SHOWN_MS = 12_000;

class Toast {
  current = $state.raw<Message>();
  /** The height of what a screen needs it to stay above. */
  lift = $state(0);
  #timer: ReturnType<typeof setTimeout> | undefined;

  show(message: Message) {
    this.current = message;
    this.release();
  }

  /** Keeps it from going while the user is reaching for its buttons. */
  hold = () => clearTimeout(this.#timer);

  release = () => {
    this.hold();
    // A failure stays until it has been read.
    if (this.current && !this.current.failed) this.#timer = setTimeout(this.dismiss, SHOWN_MS);
  };

  fail = (thrown: unknown) => this.show({ text: Failure.from(thrown).message, failed: true });

  dismiss = () => {
    this.hold();
    this.current = undefined;
  };

  undo = () => {
    const undo = this.current?.undo;
    if (!undo) return;
    this.dismiss();
    undo();
  };
}

export const toast = new Toast();
