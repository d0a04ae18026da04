// Light or dark: the user's choice, or else the system's. Both windows share it through their storage.

import { MediaQuery } from "svelte/reactivity";

export type Choice = "system" | "light" | "dark";

const KEY = "theme";
const system = new MediaQuery("prefers-color-scheme: dark");

function stored(): Choice {
  const choice = localStorage.getItem(KEY);
  return choice === "light" || choice === "dark" ? choice : "system";
}

class Theme {
  choice = $state(stored());
  readonly dark = $derived(this.choice === "system" ? system.current : this.choice === "dark");

  choose = (choice: Choice) => {
    this.choice = choice;
    localStorage.setItem(KEY, choice);
  };
}

export const theme = new Theme();

$effect.root(() => {
  $effect.pre(() => {
    document.documentElement.dataset.theme = theme.dark ? "dark" : "light";
  });
});
