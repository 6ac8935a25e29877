// URI templates (RFC 6570), for variables whose values are strings.

const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;

/** @param {string} list */
const namesIn = (list) => list.split(",").map((name) => name.replace(/(\*|:\d+)$/, ""));

/**
 * The variables of a template. Only those of a query may be left out.
 * @param {string} template
 */
export function variables(template) {
  return [...template.matchAll(EXPRESSION)].flatMap(([, operator, list = ""]) =>
    namesIn(list).map((name) => ({ name, required: operator !== "?" && operator !== "&" })),
  );
}

/**
 * @param {string} template
 * @param {Record<string, unknown>} values
 */
export function expand(template, values) {
  return template.replace(EXPRESSION, (_, /** @type {string} */ operator, list) => {
    const parts = namesIn(list)
      .filter((name) => Object.hasOwn(values, name))
      .map((name) => {
        const text = encode(String(values[name]), operator === "+" || operator === "#");
        return [";", "?", "&"].includes(operator) ? `${name}=${text}` : text;
      });
    const separator = { "": ",", "+": ",", "#": ",", "?": "&" }[operator] ?? operator;
    return parts.length === 0 ? "" : operator.replace("+", "") + parts.join(separator);
  });
}

/**
 * @param {string} text
 * @param {boolean} keepReserved
 */
function encode(text, keepReserved) {
  // RFC 6570 would keep `?`, `#` and `%41` too, and the server would then read another value.
  const unsafe = keepReserved ? /[^\w.~:/@!$&'()*+,;=-]/gu : /[^\w.~-]/gu;
  const escaped = (/** @type {number} */ byte) =>
    `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  return text.replace(unsafe, (character) =>
    Array.from(new TextEncoder().encode(character), escaped).join(""),
  );
}
