// Hot updates through solid-refresh. It makes a changed component's elements anew, so what the user
// has typed, focused and scrolled is carried over to the elements that take their places.

import { install, runAccepted } from "./hot.ts";

type Field = HTMLInputElement | HTMLTextAreaElement;

install({
  apply() {
    const focused = document.activeElement;
    const { scrollX, scrollY } = window;
    const before = [...elements()].map(([key, element]) => {
      const { scrollTop, scrollLeft } = element;
      return { key, element, scrollTop, scrollLeft };
    });
    runAccepted();
    const after = elements();
    for (const { key, element: old, scrollTop, scrollLeft } of before) {
      const element = old.isConnected ? old : after.get(key);
      if (!element) continue;
      if (element !== old) copyInput(old, element);
      if (scrollTop || scrollLeft) {
        element.scrollTo({ top: scrollTop, left: scrollLeft, behavior: "instant" });
      }
      if (old === focused) element.focus({ preventScroll: true });
    }
    scrollTo({ left: scrollX, top: scrollY, behavior: "instant" });
  },
});

/** Each element, under what identifies it and its number among those that share that. */
function elements(): Map<string, HTMLElement> {
  const counts = new Map<string, number>();
  const found = new Map<string, HTMLElement>();
  for (const element of document.querySelectorAll<HTMLElement>("body *")) {
    const kind = [element.tagName, ...["id", "name", "type"].map((it) => element.getAttribute(it))];
    const count = (counts.get(kind.join()) ?? 0) + 1;
    counts.set(kind.join(), count);
    found.set(`${kind} ${count}`, element);
  }
  return found;
}

/** Copies only what the user has changed, so that an edit of a default value shows. */
function copyInput(from: HTMLElement, to: HTMLElement): void {
  if (!from.matches("input:not([type=file]), textarea, select")) return;
  const [old, field] = [from as Field, to as Field];
  let changed = old.value !== old.defaultValue && field.value !== old.value;
  if (changed) field.value = old.value;
  if ("checked" in old && "checked" in field && old.checked !== old.defaultChecked) {
    changed ||= field.checked !== old.checked;
    field.checked = old.checked;
  }
  // A component that has lost its signals learns the value again.
  if (changed) field.dispatchEvent(new Event("input", { bubbles: true }));
  if (old.selectionStart != null) field.setSelectionRange(old.selectionStart, old.selectionEnd);
}
