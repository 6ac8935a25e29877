// Tools that the view itself offers to the host.

import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import type { StandardSchemaV1, StandardSchemaWithJSON } from "@modelcontextprotocol/ext-apps";
import { messageOf } from "./result.ts";
import { asJson, endpoint, hasHost, hasStarted, notify } from "./session.ts";

/** A Standard Schema (zod, ArkType, …), which checks values too, or a plain JSON Schema. */
type Schema = StandardSchemaWithJSON | Tool["inputSchema"];

type Arguments<Input> = Input extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<Input>
  : Record<string, unknown>;

interface Config<Input> extends Pick<Tool, "title" | "description" | "annotations" | "_meta"> {
  inputSchema?: Input;
  outputSchema?: Schema;
}

type Handler<Input> = (
  input: Arguments<Input>,
  call: { signal: AbortSignal },
) => CallToolResult | Promise<CallToolResult>;

const tools = new Map<string, { config: Config<Schema>; handler: Handler<Schema> }>();

/** Offers a tool until it is removed. A second tool of the same name replaces the first. */
export function registerTool<Input extends Schema = Tool["inputSchema"]>(
  name: string,
  config: Config<Input>,
  handler: Handler<Input>,
): { remove(): void } {
  if (!hasStarted()) endpoint.appCapabilities.tools = {};
  if (!endpoint.appCapabilities.tools) {
    throw new Error(`To offer \`${name}\` from a component, set config.capabilities.tools to {}`);
  }
  const tool = { config, handler: handler as Handler<Schema> };
  tools.set(name, tool);
  announce();
  return {
    remove() {
      if (tools.get(name) === tool && tools.delete(name)) announce();
    },
  };
}

endpoint.requests.set("tools/list", () =>
  asJson({
    tools: [...tools].map(([name, { config }]) => ({
      ...config,
      name,
      inputSchema: describe(config.inputSchema, "input") ?? { type: "object", properties: {} },
      outputSchema: describe(config.outputSchema, "output"),
    })),
  }),
);

endpoint.requests.set("tools/call", async (params, signal) => {
  const tool = tools.get(params.name as string);
  if (!tool) throw Object.assign(new Error(`No tool is named ${params.name}`), { code: -32602 });
  try {
    const input = await check(tool.config.inputSchema, params.arguments ?? {});
    const result = await tool.handler(input as Arguments<Schema>, { signal });
    if (!result.isError) await check(tool.config.outputSchema, result.structuredContent);
    return asJson(result);
  } catch (error) {
    return { content: [{ type: "text", text: messageOf(error) }], isError: true };
  }
});

function announce(): void {
  if (hasHost && hasStarted()) notify("notifications/tools/list_changed");
}

function standard(schema: Schema | undefined) {
  return (schema as StandardSchemaWithJSON | undefined)?.["~standard"];
}

function describe(schema: Schema | undefined, side: "input" | "output"): object | undefined {
  return standard(schema)?.jsonSchema[side]({ target: "draft-2020-12" }) ?? schema;
}

async function check(schema: Schema | undefined, value: unknown): Promise<unknown> {
  const outcome = await standard(schema)?.validate(value);
  if (!outcome?.issues) return outcome ? outcome.value : value;
  const lines = outcome.issues.map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
    return keys.length ? `${keys.join(".")}: ${message}` : message;
  });
  throw new Error(lines.join("\n"));
}
