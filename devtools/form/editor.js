// The arguments of one definition, as a form or as JSON, remembered between visits.

/** @import { JsonObject, Schema } from "../types.js" */
import { Cell } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { recall, remember } from "../lib/storage.js";
import { isObject, member, parseJson } from "../lib/values.js";
import { iconButton, segmented } from "../ui/controls.js";
import { fields } from "./fields.js";
import { jsonInput } from "./inputs.js";

/**
 * @param {Schema} schema
 * @param {string} key Where the arguments are remembered.
 */
export function argumentsEditor(schema, key) {
  const stored = recall(key);
  const mode = new Cell(member(stored, "mode") === "json" ? "json" : "form");
  const body = h("div", { class: "editor", oninput: save });
  const problem = h("p", { class: "field-problem", role: "alert" });
  /** The last arguments that could be read: half-typed JSON does not replace them. */
  let value = member(stored, "value");
  /** @type {() => unknown} */
  let readControl;

  function show() {
    const form = mode.value === "form" ? fields(schema, value) : undefined;
    const control = form ?? rawEditor(value ?? fields(schema, undefined).read());
    const bare = form?.element.childElementCount === 0;
    fill(body, bare ? h("p", { class: "muted" }, "No arguments.") : control.element, problem);
    fill(problem);
    readControl = control.read;
  }

  /** @param {unknown} start */
  function rawEditor(start) {
    const { element, read } = jsonInput(start, false);
    element.ariaLabel = "Arguments as JSON";
    element.classList.add("raw");
    element.addEventListener("input", () => {
      if (read() !== undefined && !isObject(read())) {
        element.setCustomValidity("The arguments must be a JSON object.");
      }
      fill(problem, element.validationMessage);
    });
    return { element, read: () => (element.value.trim() ? read() : {}) };
  }

  function save() {
    const current = readControl();
    if (isObject(current)) value = current;
    const halfTyped = jsonFields().filter(
      ([, { value }]) => value.trim() && parseJson(value) === undefined,
    );
    const drafts = Object.fromEntries(halfTyped.map(([name, { value }]) => [name, value]));
    remember(key, { mode: mode.value, value, drafts });
  }

  /** Each field that takes JSON, under its label and those of the groups around it. */
  function jsonFields() {
    return [...body.querySelectorAll("textarea")]
      .filter((input) => input.matches(".mono"))
      .map((input) => {
        // `input.labels` is empty until the form is in the document.
        const names = [body.querySelector(`label[for="${input.id}"]`)?.textContent];
        for (
          let at = /** @type {Element | null} */ (input);
          at && at !== body;
          at = at.parentElement
        ) {
          names.push(at.ariaLabel ?? "");
        }
        return /** @type {const} */ ([names.filter(Boolean).join("/"), input]);
      });
  }

  function reset() {
    value = undefined;
    remember(key, { mode: mode.value });
    show();
  }

  mode.onChange(() => {
    show();
    remember(key, { mode: mode.value, value });
  });
  show();
  // A rebuild that changes the definition makes the editor anew.
  for (const [name, input] of jsonFields()) {
    const draft = member(member(stored, "drafts"), name);
    if (typeof draft !== "string") continue;
    input.value = draft;
    input.dispatchEvent(new Event("input"));
  }

  const modes = segmented("Edit as", mode, [
    { value: "form", label: "Form" },
    { value: "json", label: "JSON" },
  ]);
  return {
    element: body,
    tools: [iconButton("undo", "Reset", reset), modes],
    /** @returns {JsonObject} */
    read() {
      const current = readControl();
      return isObject(current) ? current : {};
    },
  };
}
