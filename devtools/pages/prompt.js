// A prompt, and the messages that it makes.

/** @import { GetPromptResult, Prompt } from "@modelcontextprotocol/client" */
/** @import { JsonObject } from "../types.js" */
import { contentBlock } from "../ui/content.js";
import { part } from "../ui/text.js";
import { outcomeCard } from "./outcome.js";
import { latestCall, workbench } from "./workbench.js";

/**
 * @param {Prompt} prompt
 * @param {AbortSignal} signal
 */
export function promptPage(prompt, signal) {
  const inputs = prompt.arguments ?? [];
  /** @param {JsonObject} result */
  const render = (result) =>
    /** @type {GetPromptResult} */ (result).messages.map(({ role, content }) =>
      part(role === "user" ? "User" : "Assistant", undefined, contentBlock(content)),
    );

  return workbench(
    {
      kind: "prompts",
      definition: prompt,
      badges: [],
      schema: {
        type: "object",
        properties: Object.fromEntries(
          inputs.map(({ name, description }) => [name, { type: "string", description }]),
        ),
        required: inputs.filter(({ required }) => required).map(({ name }) => name),
      },
      method: "prompts/get",
      ref: { type: "ref/prompt", name: prompt.name },
      params: (values) => ({ name: prompt.name, arguments: values }),
    },
    [outcomeCard(latestCall("prompts", prompt.name), { render, definition: prompt }, signal)],
    signal,
  );
}
