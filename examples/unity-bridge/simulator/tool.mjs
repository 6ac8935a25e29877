// What a tool of the simulated editor is, and how its parameters are declared and bound.

/**
 * @typedef {object} Parameter As `get-tool-details` gives it.
 * @property {string} Type
 * @property {string} Description
 * @property {unknown} DefaultValue
 * @property {string[] | null} Enum
 *
 * @typedef {Parameter & { initial: unknown }} Declared
 * @typedef {"enableTestsExecution" | "allowMenuItemExecution" | "allowThirdPartyTools"} Gate
 *
 * @typedef {object} Tool
 * @property {string} description
 * @property {Record<string, Declared>} [parameters]
 * @property {boolean} [developmentOnly]
 * @property {Gate} [gate] The security setting that must be on.
 * @property {(args: any, editor: import("./editor.mjs").SimulatedEditor) => unknown} run
 */

/**
 * @param {string} Description
 * @param {unknown} initial
 * @returns {Declared}
 */
export function parameter(
  Description,
  initial,
  Type = Array.isArray(initial) ? "array" : typeof initial,
) {
  return { Type, Description, DefaultValue: initial, Enum: null, initial };
}

/**
 * An enum, whose default is published as its C# integer.
 * @param {string} Description
 * @param {Record<string, number>} members
 * @param {string} initial
 * @returns {Declared}
 */
export function choice(Description, members, initial) {
  const Enum = Object.keys(members);
  return { Type: "string", Description, DefaultValue: members[initial], Enum, initial };
}

/** @param {Tool} tool */
function parametersOf(tool) {
  const TimeoutSeconds = parameter("How long the editor lets the tool run", 15);
  return Object.entries({ TimeoutSeconds, ...tool.parameters });
}

/**
 * @param {string} name
 * @param {Tool} tool
 * @param {boolean} blocked
 */
export function describe(name, tool, blocked) {
  const { description, developmentOnly = false } = tool;
  const properties = parametersOf(tool).map(([name, { initial: _, ...rest }]) => [name, rest]);
  return {
    name,
    description: blocked ? `[BLOCKED] ${description} - Blocked by security settings` : description,
    displayDevelopmentOnly: developmentOnly,
    parameterSchema: { Properties: Object.fromEntries(properties), Required: [] },
  };
}

/**
 * Fills in defaults, ignores what is unknown, and matches names in any case.
 * @param {Tool} tool
 * @param {Record<string, unknown>} params
 */
export function bind(tool, params) {
  const given = new Map(Object.entries(params).map(([name, value]) => [name.toLowerCase(), value]));
  return Object.fromEntries(
    parametersOf(tool).map(([name, { initial }]) => [
      name,
      given.get(name.toLowerCase()) ?? initial,
    ]),
  );
}
