/** An attachment for a box that may scroll. While it does, and holds no control, the keyboard can reach it. */
export function reachable(box: HTMLElement) {
  function update() {
    if (box.scrollHeight > box.clientHeight + 1 && !box.querySelector("button, input, textarea")) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
  const [sizes, content] = [new ResizeObserver(update), new MutationObserver(update)];
  sizes.observe(box);
  content.observe(box, { childList: true, characterData: true, subtree: true });
  return () => {
    sizes.disconnect();
    content.disconnect();
  };
}
