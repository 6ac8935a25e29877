// Buttons, pickers and tabs.

/** @import { Child } from "../lib/dom.js" */
/** @import { IconName } from "./icons.js" */
import { Cell } from "../lib/cell.js";
import { fill, h, uniqueId } from "../lib/dom.js";
import { icon } from "./icons.js";

/**
 * Without `onclick`, the button sends its form.
 * @param {string} label
 * @param {{ icon?: IconName, look?: string, name?: string }} options
 * @param {() => void} [onclick]
 */
export function button(label, options, onclick) {
  const type = onclick ? "button" : "submit";
  return h(
    "button",
    { type, class: `button ${options.look ?? ""}`, "aria-label": options.name, onclick },
    options.icon && icon(options.icon),
    label,
  );
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "icon-button", title: label, "aria-label": label };
  return h("button", { ...attributes, onclick }, icon(name));
}

/** @param {string} text */
export function copyButton(text) {
  const element = iconButton("copy", "Copy", async () => {
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    fill(element, icon(copied ? "check" : "alert"));
    setTimeout(() => fill(element, icon("copy")), 1500);
  });
  return element;
}

/**
 * Radio buttons that look like one control.
 * @template {string} T
 * @param {string} label
 * @param {Cell<T>} cell
 * @param {{ value: T, label: string, icon?: IconName }[]} options
 * @param {AbortSignal} [signal]
 */
export function segmented(label, cell, options, signal) {
  const name = uniqueId();
  const segments = options.map((option) => {
    const input = h("input", {
      type: "radio",
      name,
      value: option.value,
      "aria-label": option.label,
    });
    input.addEventListener("change", () => {
      cell.value = option.value;
    });
    cell.watch((value) => {
      input.checked = value === option.value;
    }, signal);
    const face = option.icon ? icon(option.icon) : option.label;
    return h("label", { title: option.icon && option.label }, input, face);
  });
  return h("div", { class: "segmented", role: "radiogroup", "aria-label": label }, segments);
}

/**
 * @template {string} T
 * @param {string} label
 * @param {Cell<T>} cell
 * @param {readonly T[]} values
 * @param {(value: T) => string} [describe]
 */
export function picker(label, cell, values, describe = (value) => value) {
  const options = values.map((value) =>
    h("option", { value, selected: value === cell.value }, describe(value)),
  );
  const select = h("select", { class: "picker", title: label, "aria-label": label }, options);
  select.addEventListener("change", () => {
    cell.value = values[select.selectedIndex] ?? cell.value;
  });
  return select;
}

/**
 * Tabs that the arrow keys move between. The caller places the list and the panels.
 * @param {string} label
 * @param {{ label: string, badge?: Node, content: Child | Child[] }[]} items
 */
export function tabs(label, items) {
  const selected = new Cell(0);
  const parts = items.map((item, index) => {
    const id = uniqueId();
    const select = () => {
      selected.value = index;
    };
    const tab = h(
      "button",
      { type: "button", role: "tab", id, "aria-controls": `${id}-panel`, onclick: select },
      item.label,
      item.badge,
    );
    const attributes = { role: "tabpanel", id: `${id}-panel`, "aria-labelledby": id };
    const panel = h("div", attributes, item.content);
    selected.watch((current) => {
      tab.ariaSelected = String(current === index);
      tab.tabIndex = current === index ? 0 : -1;
      panel.hidden = current !== index;
    });
    return { tab, panel };
  });

  const list = h("div", { class: "tabs", role: "tablist", "aria-label": label });
  list.append(...parts.map(({ tab }) => tab));
  list.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    selected.value = (selected.value + step + items.length) % items.length;
    parts[selected.value]?.tab.focus();
  });
  return { list, panels: parts.map(({ panel }) => panel), selected };
}
