// The dialog in which the user answers what a server asks in the middle of a call.

/** @import { SamplingMessage } from "@modelcontextprotocol/client" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Ask } from "../server/call.js" */
/** @import { JsonObject, Schema } from "../types.js" */
import { fields } from "../form/fields.js";
import { h, uniqueId } from "../lib/dom.js";
import { member, webUrl } from "../lib/values.js";
import { contentBlock } from "./content.js";
import { button } from "./controls.js";
import { externalLink, notice, paragraph, part } from "./text.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child[]} intro
 * @property {Schema} [schema]
 * @property {unknown} [values] What the fields start with.
 * @property {(values: unknown) => JsonObject} accept
 * @property {JsonObject} [decline]
 * @property {JsonObject} [dismiss] Without it, closing the dialog cancels the call.
 */

/** @type {Ask} */
export async function ask({ method, params = {} }, signal, refused) {
  if (method === "elicitation/create") return show(elicitation(params, refused), signal);
  if (method === "sampling/createMessage") return show(sampling(params), signal);
  if (method === "roots/list") return show(roots(), signal);
  throw new Error(`The server asked for \`${method}\`, which the dev page cannot answer.`);
}

/**
 * @param {JsonObject} params
 * @param {JsonObject | undefined} refused
 * @returns {Question}
 */
function elicitation(params, refused) {
  // Where the server asks again, its message ends with what was wrong with the answer.
  const [message, reason] = String(params.message).split("\n\nThe answer was not accepted: ");
  const refusal = reason && notice("danger", "The answer was not accepted", paragraph(reason));
  if (refusal) refusal.role = "alert";
  const url = webUrl(params.url);
  return {
    title: "The server asks",
    intro: [paragraph(String(message)), url && h("p", {}, externalLink(url)), refusal],
    values: refused?.content,
    schema: /** @type {Schema | undefined} */ (params.requestedSchema),
    accept: (content) => ({ action: "accept", content }),
    decline: { action: "decline" },
    dismiss: { action: "cancel" },
  };
}

/**
 * @param {JsonObject} params
 * @returns {Question}
 */
function sampling(params) {
  const messages = /** @type {SamplingMessage[]} */ (params.messages);
  /** @param {string} role @param {unknown} content */
  const turn = (role, content) =>
    part(role, undefined, /** @type {never[]} */ ([content].flat()).map(contentBlock));
  return {
    title: "The server asks the model",
    intro: [
      paragraph("There is no model here, so write its reply yourself."),
      params.systemPrompt ? turn("system", { type: "text", text: params.systemPrompt }) : undefined,
      ...messages.map(({ role, content }) => turn(role, content)),
    ],
    schema: { type: "object", properties: { reply: { type: "string" } }, required: ["reply"] },
    accept: (values) => ({
      role: "assistant",
      model: "chapplin-dev-page",
      stopReason: "endTurn",
      content: { type: "text", text: member(values, "reply") },
    }),
  };
}

/** @returns {Question} */
function roots() {
  const uris = {
    type: "array",
    items: { type: "string" },
    description: "Each is a `file://` URI.",
  };
  return {
    title: "The server asks for the client's roots",
    intro: [],
    schema: { type: "object", properties: { roots: uris }, required: ["roots"] },
    accept: (values) => ({ roots: [member(values, "roots")].flat().map((uri) => ({ uri })) }),
  };
}

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<JsonObject | undefined>}
 */
function show({ title, intro, schema, values, accept, decline, dismiss }, signal) {
  const id = uniqueId();
  const inputs = schema && fields(schema, values);
  let answer = dismiss;
  /** @param {JsonObject | undefined} given */
  const finish = (given) => {
    answer = given;
    dialog.close();
  };
  const form = h(
    "form",
    { method: "dialog", onsubmit: () => finish(accept(inputs?.read())) },
    h("h2", { id }, title),
    intro,
    inputs?.element,
    h(
      "footer",
      {},
      button("Cancel", { look: "quiet" }, () => finish(dismiss)),
      decline && button("Decline", {}, () => finish(decline)),
      button("Accept", { look: "primary" }),
    ),
  );
  const dialog = h("dialog", { "aria-labelledby": id }, form);
  signal.addEventListener("abort", () => finish(undefined));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(answer);
    });
  });
}
