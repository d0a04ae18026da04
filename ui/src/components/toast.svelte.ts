// The one passing message at the bottom of the window.

import { Failure } from "../api/shell";

/** A message that `stays` must be read, as a failure must. */
type Message = { text: string; failed?: boolean; stays?: boolean; undo?: () => void };

const SHOWN_MS = 12_000;

class Toast {
  current = $state.raw<Message>();
  /** The height of what a screen needs it to stay above. */
  lift = $state(0);
  /** What the keyboard's Undo does on this screen while no message offers one. */
  undoEarlier: (() => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  show(message: Message) {
    this.current = message;
    this.release();
  }

  /** Keeps it from going while the user is reaching for its buttons. */
  hold = () => clearTimeout(this.#timer);

  release = () => {
    this.hold();
    if (this.current && !this.current.failed && !this.current.stays) this.#timer = setTimeout(this.dismiss, SHOWN_MS);
  };

  fail = (thrown: unknown) => this.show({ text: Failure.from(thrown).message, failed: true });

  dismiss = () => {
    this.hold();
    this.current = undefined;
  };

  undo = () => {
    const undo = this.current?.undo ?? this.undoEarlier;
    if (!undo) return;
    this.dismiss();
    undo();
  };
}

export const toast = new Toast();
