// Builds the fields for a schema: labels, objects, lists, maps and unions around the inputs.

/** @import { Schema } from "../types.js" */
/** @import { Control } from "./inputs.js" */
import { fill, h, uniqueId } from "../lib/dom.js";
import { isObject, member } from "../lib/values.js";
import { prose } from "../ui/text.js";
import { choiceInput, jsonInput, numberInput, switchInput, textInput } from "./inputs.js";
import { checkKeys } from "./keys.js";
import { unmerge } from "./merged.js";
import { presencePicker } from "./presence.js";
import { rows } from "./rows.js";
import {
  choicesOf,
  entryOf,
  fits,
  initialValue,
  kindOf,
  resolve,
  tagOf,
  typeLabel,
  variantLabel,
  variantOf,
  variantsOf,
} from "./schema.js";

/**
 * @typedef {object} Slot Where a value goes.
 * @property {string} name
 * @property {boolean} required
 * @property {boolean} [blank] Whether nothing has been entered around it yet.
 * @property {Schema} root
 * @property {number} depth
 */

/** Deeper values, and longer lists, are edited as JSON. */
const MAX_DEPTH = 8;
const MAX_ROWS = 100;

const BOOLEANS = [true, false].map((value) => ({ value, label: String(value) }));

/**
 * The fields for a whole schema. Without a `value` they start from its defaults and examples.
 * @param {Schema} root
 * @param {unknown} value
 */
export function fields(root, value) {
  const schema = resolve(root, root);
  const slot = { name: "arguments", required: true, root, depth: 0 };
  const start = value ?? initialValue(schema, true);
  if (kindOf(schema) !== "object") return field(root, start, slot);
  const { common, unions } = unmerge(schema);
  const shared = objectFields(common, start, slot);
  const pickers = unions.map((union) =>
    field(union, start, { ...slot, name: tagOf(union.oneOf?.[0] ?? {})?.key ?? "form" }),
  );
  shared.element.prepend(...pickers.map(({ element }) => element));
  const parts = [...pickers, shared];
  return {
    element: shared.element,
    read: () => Object.assign({}, ...parts.map((it) => it.read())),
  };
}

/**
 * A control with its name, type and description.
 * @param {Schema} unresolved
 * @param {unknown} given
 * @param {Slot} slot
 * @returns {Control}
 */
function field(unresolved, given, slot) {
  const schema = resolve(unresolved, slot.root);
  // An optional field that the user has emptied must not get its example back.
  const isShown = fits(schema, given) && (given !== null || slot.required);
  const value = isShown ? given : initialValue(schema, slot.required || !!slot.blank);
  const input = control(schema, value, slot);
  const presence = slot.required ? undefined : presencePicker(slot.name, input, given === null);
  const { element } = input;
  const id = uniqueId();
  const single = element.matches("input, select, textarea");
  const note = [schema.title !== slot.name && schema.title, schema.description]
    .filter(Boolean)
    .join(": ");

  element.id = id;
  if (note) element.setAttribute("aria-describedby", `${id}-note`);
  if (!single) Object.assign(element, { role: "group", ariaLabel: slot.name });
  const head = h(
    "div",
    { class: "field-head" },
    h(single ? "label" : "span", { class: "field-name", for: single && id }, slot.name),
    h("span", { class: "field-type" }, typeLabel(schema)),
    presence?.element,
  );
  const description = note && h("p", { class: "field-note", id: `${id}-note` }, prose(note));
  const layout = { class: single ? "field" : "field compound", title: slot.depth > 1 && note };
  return { element: h("div", layout, head, description, element), read: (presence ?? input).read };
}

/**
 * @param {Schema} schema resolved
 * @param {unknown} value
 * @param {Slot} slot
 * @returns {Control}
 */
function control(schema, value, slot) {
  const { required } = slot;
  const needed = required || schema.default != null;
  const long = typeof value === "object" && Object.keys(value ?? {}).length > MAX_ROWS;
  switch (slot.depth > MAX_DEPTH || long ? "json" : kindOf(schema)) {
    case "text":
      return textInput(value, required);
    case "number":
      return numberInput(schema, value, required);
    case "boolean":
      return needed ? switchInput(value) : choiceInput(BOOLEANS, value, false);
    case "choice":
      return choiceInput(choicesOf(schema) ?? [], value, needed);
    case "list":
      return listFields(schema, Array.isArray(value) ? value : [], slot);
    case "map":
      return mapFields(schema, isObject(value) ? value : {}, slot);
    case "union":
      return unionFields(schema, value, slot);
    case "object":
      return needed ? objectFields(schema, value, slot) : optionalObject(schema, value, slot);
    default:
      return jsonInput(value, required);
  }
}

/**
 * @param {Schema} schema
 * @param {unknown} value
 * @param {Slot} slot
 * @returns {Control}
 */
function objectFields(schema, value, slot) {
  const children = Object.entries(schema.properties ?? {}).map(([name, property]) => {
    const required = schema.required?.includes(name) ?? false;
    const inner = { ...slot, name, required, blank: value === undefined, depth: slot.depth + 1 };
    return { name, ...field(property, member(value, name), inner) };
  });
  return {
    element: h("div", { class: "fields" }, ...children.map(({ element }) => element)),
    read: () => entriesOf(children.map(({ name, read }) => [name, read()])),
  };
}

/**
 * An object that is not there until the user adds it, which is also what ends a recursive schema.
 * @param {Schema} schema
 * @param {unknown} value
 * @param {Slot} slot
 * @returns {Control}
 */
function optionalObject(schema, value, slot) {
  const { element, read } = rows(value === undefined ? [] : [value], slot.name, 1, (item) =>
    objectFields(schema, item, slot),
  );
  return { element, read: () => read()[0] };
}

/**
 * @param {Schema} schema
 * @param {unknown[]} values
 * @param {Slot} slot
 * @returns {Control}
 */
function listFields(schema, values, slot) {
  const items = resolve(/** @type {Schema | undefined} */ (schema.items), slot.root);
  const { element, read } = rows(values, slot.name, schema.maxItems ?? Infinity, (value, name) =>
    item(items, value, { ...slot, name }),
  );
  const omitted = !slot.required && schema.default == null;
  return { element, read: () => (omitted && read().length === 0 ? undefined : read()) };
}

/**
 * @param {Schema} schema
 * @param {Record<string, unknown>} values
 * @param {Slot} slot
 * @returns {Control}
 */
function mapFields(schema, values, slot) {
  const schemas = entryOf(schema);
  const items = resolve(schemas?.value, slot.root);
  const keys = resolve(schemas?.key, slot.root);
  const choices = choicesOf(keys);
  const { element, read } = rows(Object.entries(values), slot.name, Infinity, (entry, name) => {
    const key = choices ? choiceInput(choices, entry?.[0], true) : textInput(entry?.[0], true);
    key.element.classList.add("key");
    Object.assign(key.element, { ariaLabel: `${name} key`, placeholder: "key" });
    const value = item(items, entry?.[1], { ...slot, name: `${name} value` });
    return {
      element: h("div", { class: "entry" }, key.element, value.element),
      read: () => [key.read() ?? "", value.read()],
    };
  });
  checkKeys(element, keys.pattern);
  const entries = () => /** @type {[string, unknown][]} */ (read());
  const omitted = !slot.required && schema.default == null;
  return {
    element,
    read: () => (omitted && read().length === 0 ? undefined : entriesOf(entries())),
  };
}

/**
 * @param {Schema} schema
 * @param {unknown} value
 * @param {Slot} slot
 * @returns {Control}
 */
function unionFields(schema, value, slot) {
  const variants = variantsOf(schema, slot.root);
  const choices = variants.map((variant, index) => ({
    value: index,
    label: variantLabel(variant),
  }));
  const picker = choiceInput(choices, variantOf(variants, value), slot.required);
  picker.element.ariaLabel = `${slot.name} variant`;
  const body = h("div");
  /** @type {() => unknown} */
  let read;

  /** @param {unknown} start */
  const show = (start) => {
    const variant = variants[Number(picker.read())];
    const shown = variant && variantFields(variant, start, slot);
    fill(body, shown?.element);
    read = () => shown?.read();
  };
  picker.element.addEventListener("input", () => show(undefined));
  show(value);
  return { element: h("div", { class: "fields" }, picker.element, body), read: () => read() };
}

/**
 * The fields of one variant, without what picking it has already said.
 * @param {Schema} variant
 * @param {unknown} value
 * @param {Slot} slot
 * @returns {{ element?: HTMLElement, read(): unknown }}
 */
function variantFields(variant, value, slot) {
  const choices = choicesOf(variant);
  if (choices?.length === 1) return { read: () => choices[0]?.value };
  const tag = tagOf(variant);
  if (!tag) return item(variant, value, { ...slot, name: `${slot.name} value` });
  const { [tag.key]: _, ...properties } = variant.properties ?? {};
  const { element, read } = objectFields({ ...variant, properties }, value, slot);
  return { element, read: () => Object.assign({ [tag.key]: tag.value }, read()) };
}

/**
 * A control that has no visible label, because its place says what it is.
 * @param {Schema} schema resolved
 * @param {unknown} given
 * @param {Slot} slot
 */
function item(schema, given, slot) {
  const value = fits(schema, given) ? given : initialValue(schema, true);
  const made = control(schema, value, { ...slot, required: true, depth: slot.depth + 1 });
  if (!made.element.matches("input, select, textarea")) made.element.role = "group";
  made.element.ariaLabel = slot.name;
  return made;
}

/** @param {[string, unknown][]} entries */
function entriesOf(entries) {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
