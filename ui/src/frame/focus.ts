// Keeps the keyboard's place. A browser drops the focus when its element goes or is disabled, and the next Tab then
// starts over; this hands it to the nearest control instead.

/** An ancestor of the focused element, and its last child before the one that held the focus. */
type Step = { parent: HTMLElement; before: Element | null };

const DIALOG = '[role="dialog"]';
const places: { page?: Step[]; dialog?: Step[] } = {};
let byKeyboard = false;

function remember({ target: element }: FocusEvent) {
  if (!(element instanceof HTMLElement) || element.matches("main")) return;
  const steps = [];
  for (let node = element; node.parentElement; node = node.parentElement) {
    steps.push({ parent: node.parentElement, before: node.previousElementSibling });
    if (node.parentElement.matches(`main, ${DIALOG}`)) break;
  }
  places[element.closest(DIALOG) ? "dialog" : "page"] = steps;
}

/** A new question's answers are `aria-disabled` at first, so the focus never lands on one by itself. */
function stops(within: HTMLElement): HTMLElement[] {
  return [...within.querySelectorAll<HTMLElement>("button, input, textarea, [tabindex]")].filter(
    (one) => one.tabIndex >= 0 && !one.matches(':disabled, [aria-disabled="true"]') && one.getClientRects().length,
  );
}

function nearest(steps: Step[]): HTMLElement | undefined {
  for (const { parent, before } of steps.filter(({ parent }) => parent.isConnected)) {
    const all = stops(parent);
    const follows = (one: Element) =>
      !before?.isConnected || before.compareDocumentPosition(one) === Node.DOCUMENT_POSITION_FOLLOWING;
    const found = all.find(follows) ?? all.at(-1);
    if (found) return found;
  }
}

function rescue() {
  const [main, dialog] = [document.querySelector("main"), document.querySelector<HTMLElement>(DIALOG)];
  const active = document.activeElement;
  if (active && active !== document.body && active !== main && !active.matches(":disabled")) return;
  const steps = dialog ? places.dialog : places.page;
  // `main` holds the place while a screen is still loading.
  if (steps) (nearest(steps) ?? (dialog ? undefined : main))?.focus({ preventScroll: true });
}

export function keepFocus() {
  addEventListener("keydown", () => (byKeyboard = true), true);
  addEventListener("pointerdown", () => (byKeyboard = false), true);
  addEventListener("focusin", remember);
  let timer: ReturnType<typeof setTimeout> | undefined;
  // Late, so that a component which moves the focus itself goes first.
  new MutationObserver(() => {
    clearTimeout(timer);
    if (byKeyboard) timer = setTimeout(rescue);
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["disabled"] });
}

/** For after something was added above the focus: WebKit lets that push it out of the window. */
export function revealFocus() {
  if (byKeyboard) requestAnimationFrame(() => document.activeElement?.scrollIntoView({ block: "nearest" }));
}

/** Takes the keyboard to the top of a new screen, unless that screen has taken it already. */
export function enterScreen() {
  const title = document.querySelector<HTMLElement>("main h1");
  if (!byKeyboard || !title || document.querySelector(DIALOG) || document.activeElement?.matches("main *")) return;
  title.tabIndex = -1;
  title.focus();
}
