// A tool: its arguments, its view, and its result, split by who gets to see what.

/** @import { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/client" */
/** @import { Traffic } from "../host/bridge.js" */
/** @import { JsonObject, Schema } from "../types.js" */
import { preview } from "../host/preview.js";
import { fill, h } from "../lib/dom.js";
import { parseJson, same } from "../lib/values.js";
import { uiOf } from "../server/catalog.js";
import { contentBlock } from "../ui/content.js";
import { logPanel } from "../ui/log.js";
import { emptyState, jsonBlock, notice, part } from "../ui/text.js";
import { outcomeCard } from "./outcome.js";
import { latestCall, sourceOf, workbench } from "./workbench.js";

/**
 * @param {Tool} tool
 * @param {AbortSignal} signal
 */
export function toolPage(tool, signal) {
  const latest = latestCall("tools", tool.name);
  const { resourceUri: uri, visibility } = uiOf(tool);
  const source = () => sourceOf("tools", tool.name) ?? "the tool's file";
  const view = uri ? preview({ tool, uri, source }, latest, signal) : undefined;
  const appOnly = visibility?.includes("model") === false;

  const bridge = logPanel("Bridge", emptyState("view", "No messages yet"));
  const told = h("div", { class: "parts" });
  if (view) {
    bridge.follow(view.traffic, trafficLine, signal);
    view.modelContext.watch((context) => fill(told, context && modelContext(context)), signal);
  }
  const outcome = outcomeCard(
    latest,
    {
      render: (result) => toolResult(result, appOnly),
      definition: tool,
      after: told,
      tab: view && bridge,
    },
    signal,
  );

  const hints = tool.annotations ?? {};
  return workbench(
    {
      kind: "tools",
      definition: { ...tool, title: tool.title ?? hints.title },
      badges: [
        hints.readOnlyHint && "Read-only",
        hints.destructiveHint && "Destructive",
        hints.idempotentHint && "Idempotent",
        hints.openWorldHint && "Open world",
        appOnly && "Hidden from the model",
        visibility?.includes("app") === false && "Hidden from views",
      ],
      schema: /** @type {Schema} */ (tool.inputSchema),
      method: "tools/call",
      params: (values) => ({ name: tool.name, arguments: values }),
    },
    [view?.element, outcome],
    signal,
  );
}

/**
 * @param {JsonObject} result
 * @param {boolean} appOnly
 */
function toolResult(result, appOnly) {
  const {
    content = [],
    structuredContent,
    isError,
    _meta,
  } = /** @type {CallToolResult} */ (result);
  // Text that only repeats the structured content is shown once.
  const blocks = content
    .filter((block) => !(block.type === "text" && mirrors(block.text, structuredContent)))
    .map(contentBlock);
  const structured = structuredContent !== undefined && jsonBlock(structuredContent);
  const own = Object.entries(_meta ?? {}).filter(
    ([key]) => !key.startsWith("io.modelcontextprotocol/"),
  );
  const members = [content.length > 0 && "content", structured && "structuredContent"];

  const parts = [
    part(
      appOnly ? "The calling view sees" : "The model sees",
      members.filter(Boolean).join(", "),
      isError ? notice("danger", "The tool reported an error", blocks) : blocks,
      structured,
      blocks.length === 0 && !structured && h("p", { class: "muted" }, "An empty result."),
    ),
    own.length > 0 && part("Only the view sees", "_meta", jsonBlock(Object.fromEntries(own))),
  ];
  for (const audience of parts) if (audience) audience.classList.add("audience");
  return parts;
}

/**
 * @param {string} text
 * @param {unknown} structured
 */
function mirrors(text, structured) {
  return structured !== undefined && same(parseJson(text), structured);
}

/** @param {JsonObject} context */
function modelContext({ content = [], structuredContent }) {
  return part(
    "The view tells the model",
    "ui/update-model-context",
    /** @type {ContentBlock[]} */ (content).map(contentBlock),
    structuredContent !== undefined && jsonBlock(structuredContent),
  );
}

/** @param {Traffic} traffic */
function trafficLine({ at, from, method, message }) {
  const reply = message.error ? " (error)" : " (result)";
  return {
    at,
    tag: from === "host" ? "host → view" : "view → host",
    tone: message.error ? "danger" : from,
    text: message.method ?? method + reply,
    data: message,
  };
}
