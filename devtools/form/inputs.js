// The controls for single values. An empty control reads as `undefined`: the value is left out.

/** @import { Schema } from "../types.js" */
/** @import { Choice } from "./schema.js" */
import { h } from "../lib/dom.js";
import { isExact, messageOf, parseExactly, parseJson, pretty, same } from "../lib/values.js";

/** @typedef {{ element: HTMLElement, read(): unknown }} Control */

/**
 * Enter sends the form, as in a one-line input; Shift+Enter and pasting make more lines.
 * @param {unknown} value
 * @param {boolean} required
 * @returns {Control}
 */
export function textInput(value, required) {
  const element = h("textarea", { rows: 1, required, spellcheck: "false", autocapitalize: "off" });
  element.value = typeof value === "string" ? value : "";
  element.addEventListener("keydown", (event) => {
    const modified = event.shiftKey || event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || modified || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) element.form?.requestSubmit();
  });
  return { element: growing(element), read: () => element.value || undefined };
}

/**
 * @param {Schema} schema
 * @param {unknown} value
 * @param {boolean} required
 * @returns {Control}
 */
export function numberInput({ type, minimum, maximum }, value, required) {
  const whole = type === "integer";
  const element = h("input", {
    type: "number",
    step: whole ? 1 : "any",
    min: whole && minimum !== undefined ? Math.ceil(minimum) : minimum,
    max: maximum,
    value: (typeof value === "number" || isExact(value)) && JSON.stringify(value),
    required,
  });
  const isHuge = () => whole && Math.abs(element.valueAsNumber) > Number.MAX_SAFE_INTEGER;
  const digits = () => element.value.replace(/^(-?)0+/, "$1");
  element.addEventListener("input", () => {
    const isRounded = isHuge() && !isExact(parseJson(digits()));
    element.setCustomValidity(isRounded ? "Above 2^53, this would not be sent exactly." : "");
  });
  const read = () => (isHuge() ? parseJson(digits()) : element.valueAsNumber);
  return { element, read: () => (element.value === "" ? undefined : read()) };
}

/**
 * @param {unknown} value
 * @returns {Control}
 */
export function switchInput(value) {
  const element = h("input", { type: "checkbox", class: "switch", checked: value === true });
  return { element, read: () => element.checked };
}

/**
 * @param {Choice[]} choices
 * @param {unknown} value
 * @param {boolean} needed Whether one of the choices must be taken.
 * @returns {Control}
 */
export function choiceInput(choices, value, needed) {
  const all = needed ? choices : [{ value: undefined, label: "Not set" }, ...choices];
  const options = all.map((choice) =>
    h("option", { selected: same(choice.value, value), title: choice.description }, choice.label),
  );
  const element = h("select", {}, options);
  return { element, read: () => all[element.selectedIndex]?.value };
}

/**
 * @param {unknown} value
 * @param {boolean} required
 * @returns {Control & { element: HTMLTextAreaElement }}
 */
export function jsonInput(value, required) {
  const element = h("textarea", {
    class: "mono",
    rows: 1,
    required,
    placeholder: "JSON",
    spellcheck: "false",
    autocapitalize: "off",
  });
  element.value = pretty(value);
  element.addEventListener("input", () => {
    try {
      if (element.value.trim()) parseExactly(element.value);
      element.setCustomValidity("");
    } catch (error) {
      element.setCustomValidity(messageOf(error));
    }
  });
  return { element: growing(element), read: () => parseJson(element.value) };
}

/** @param {HTMLTextAreaElement} textarea */
function growing(textarea) {
  const grow = () => {
    textarea.rows = textarea.value.split("\n").length;
  };
  textarea.addEventListener("input", grow);
  grow();
  return textarea;
}
