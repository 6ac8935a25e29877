// The choice, beside an optional field's name, to leave the field out or to send `null` for it.

/** @import { Control } from "./inputs.js" */
import { h } from "../lib/dom.js";

/**
 * A hidden control is also disabled, so that the form does not validate it.
 * @param {string} name
 * @param {Control} control
 * @param {boolean} isNull
 * @returns {Control}
 */
export function presencePicker(name, { element, read }, isNull) {
  const options = ["optional", "left out", "null"].map((label) => h("option", {}, label));
  const select = h(
    "select",
    { class: "presence", title: `Send ${name} as`, "aria-label": `Send ${name} as` },
    options,
  );
  const show = () => {
    const hidden = select.value !== "optional";
    element.hidden = hidden;
    for (const input of [element, ...element.querySelectorAll("input, select, textarea")]) {
      const isInnerOff = input !== element && input.closest("[hidden]") !== null;
      input.toggleAttribute("disabled", hidden || isInnerOff);
    }
  };
  select.addEventListener("input", show);
  if (isNull) {
    select.value = "null";
    show();
  }
  const absent = () => (select.value === "null" ? null : undefined);
  return { element: select, read: () => (select.value === "optional" ? read() : absent()) };
}
