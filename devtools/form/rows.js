// Rows that the user can add and remove: the items of a list, or the entries of a map.

/** @import { Control } from "./inputs.js" */
import { h } from "../lib/dom.js";
import { button, iconButton } from "../ui/controls.js";

/**
 * @template T
 * @param {T[]} values
 * @param {string} label
 * @param {number} limit
 * @param {(value: T | undefined, name: string) => Control} make
 */
export function rows(values, label, limit, make) {
  /** @type {Set<Control>} */
  const controls = new Set();
  let made = 0;
  const add = button("Add", { icon: "plus", look: "quiet small", name: `Add to ${label}` }, () => {
    const first = addRow(undefined).querySelector("input, select, textarea, button");
    if (first instanceof HTMLElement) first.focus();
    changed();
  });
  const element = h("div", { class: "rows" }, add);
  const changed = () => element.dispatchEvent(new Event("input", { bubbles: true }));

  /** @param {T | undefined} value */
  function addRow(value) {
    const name = limit === 1 ? label : `${label} ${++made}`;
    const inner = make(value, name);
    const remove = iconButton("close", `Remove ${name}`, () => {
      controls.delete(inner);
      row.remove();
      add.hidden = false;
      add.focus();
      changed();
    });
    const row = h("div", { class: "row" }, inner.element, remove);
    if (limit > 1 && fitsOnALine(inner.element)) inner.element.classList.add("columns");
    controls.add(inner);
    add.before(row);
    add.hidden = controls.size >= limit;
    return row;
  }

  for (const value of values) addRow(value);
  return { element, read: () => [...controls].map(({ read }) => read()) };
}

/** @param {HTMLElement} element */
function fitsOnALine({ children }) {
  const plain = [...children].every((child) =>
    child.matches(".field:not(.compound, :has(.switch))"),
  );
  return plain && children.length > 0 && children.length <= 3;
}
