// The time now, for what counts down.

import { createSubscriber } from "svelte/reactivity";

const tick = createSubscriber((update) => {
  const timer = setInterval(update, 1000);
  return () => clearInterval(timer);
});

/** Whatever reads this runs again each second. */
export function now(): number {
  tick();
  return Date.now();
}

export function timeLeft(until: number): string {
  const seconds = Math.max(Math.ceil((until - now()) / 1000), 0);
  const minutes = Math.round(seconds / 60);
  if (seconds < 120) return `${seconds} s left`;
  if (minutes < 120) return `${minutes} min left`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h left` : `${Math.round(minutes / 1440)} days left`;
}
