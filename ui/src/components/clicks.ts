// A double click is one click, in the whole window. Its second half would otherwise act again, or act on whatever the
// first half moved under the pointer. The same goes for a key that is held down. Selecting text works as usual.

const CONTROLS =
  "button, a, summary, [type=checkbox], [type=radio], [role=option], [role=tab], [role=menuitem], [role=switch]";
const DOUBLE_CLICK_MS = 400;
const DOUBLE_CLICK_PIXELS = 4;

let lastPress: PointerEvent | undefined;
let repeated = false;

const within = (event: Event, selector: string) => event.target instanceof Element && event.target.closest(selector);

function swallow(event: Event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** A list opens on `pointerdown`, which comes before the system's count of clicks. */
function pointerDown(event: PointerEvent) {
  const last = lastPress;
  lastPress = event;
  repeated =
    !!last &&
    !!within(event, "[aria-haspopup=listbox]") &&
    event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS &&
    Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) <= DOUBLE_CLICK_PIXELS;
  if (repeated) swallow(event);
}

function mouseDown(event: MouseEvent) {
  repeated = event.detail > 1;
  if (repeated && within(event, CONTROLS)) swallow(event);
}

function pointerUp(event: PointerEvent) {
  if (repeated && within(event, CONTROLS)) swallow(event);
}

function click(event: MouseEvent) {
  if (event.detail > 1) swallow(event);
}

function keyDown(event: KeyboardEvent) {
  const presses = event.key === "Enter" ? `${CONTROLS}, input` : event.key === " " ? CONTROLS : undefined;
  if (event.repeat && presses && within(event, presses)) swallow(event);
}

addEventListener("pointerdown", pointerDown, true);
addEventListener("mousedown", mouseDown, true);
addEventListener("pointerup", pointerUp, true);
addEventListener("click", click, true);
addEventListener("keydown", keyDown, true);
