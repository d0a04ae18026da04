// How a dialog learns that one of its buttons is at work.

import { getContext, setContext } from "svelte";
import { SvelteSet } from "svelte/reactivity";

const KEY = Symbol();

/** For a dialog: the set that its buttons are in while they are busy. */
export const watchButtons = () => setContext(KEY, new SvelteSet<symbol>());

/** For a button: that set, if it stands in a dialog. */
export const busyButtons = () => getContext<SvelteSet<symbol> | undefined>(KEY);
