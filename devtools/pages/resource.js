// A resource, or a template of resources whose variables are its arguments.

/** @import { ReadResourceResult, Resource, ResourceTemplateType } from "@modelcontextprotocol/client" */
/** @import { JsonObject } from "../types.js" */
import { expand, variables } from "../lib/uri-template.js";
import { resourceContents } from "../ui/content.js";
import { outcomeCard } from "./outcome.js";
import { latestCall, workbench } from "./workbench.js";

/**
 * @param {Resource | ResourceTemplateType} resource
 * @param {AbortSignal} signal
 */
export function resourcePage(resource, signal) {
  const template = "uriTemplate" in resource;
  const uri = template ? resource.uriTemplate : resource.uri;
  const inputs = template ? variables(uri) : [];
  /** @param {JsonObject} result */
  const render = (result) =>
    /** @type {ReadResourceResult} */ (result).contents.map(resourceContents);

  return workbench(
    {
      kind: "resources",
      definition: resource,
      badges: [uri, resource.mimeType],
      schema: {
        type: "object",
        properties: Object.fromEntries(inputs.map(({ name }) => [name, { type: "string" }])),
        required: inputs.filter(({ required }) => required).map(({ name }) => name),
      },
      method: "resources/read",
      ref: { type: "ref/resource", uri },
      params: (values) => ({ uri: template ? expand(uri, values) : uri }),
    },
    [outcomeCard(latestCall("resources", resource.name), { render, definition: resource }, signal)],
    signal,
  );
}
