import { toast } from "../components/toast.svelte";

/** `what` ends the sentence "Copied …". */
export async function copy(text: string, what: string) {
  try {
    await navigator.clipboard.writeText(text);
    toast.show({ text: `Copied ${what}.` });
  } catch {
    toast.fail("The clipboard is not available. Select the text and copy it by hand.");
  }
}
