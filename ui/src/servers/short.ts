import type { Launch } from "../api/generated";
import { link } from "../api/link.svelte";
import { launchLine } from "../text/format";

/** A launch to read, with `~` for the home folder. */
export function shortLine(launch: Launch): string {
  if (launch.kind === "remote") return launch.url;
  return launchLine({ ...launch, command: launch.command.map((word) => link.shorten(word)) });
}
