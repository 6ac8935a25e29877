// The first page: every definition, with what it is for.

/** @import { Definitions, Kind, Status } from "../types.js" */
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { KINDS, uiOf } from "../server/catalog.js";
import { copyButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { prose } from "../ui/text.js";

const SECTIONS = {
  tools: { heading: "Tools", command: "chapplin add tool NAME" },
  resources: { heading: "Resources", command: "chapplin add resource NAME" },
  prompts: { heading: "Prompts", command: "chapplin add prompt NAME" },
};

/**
 * @param {Status} status
 * @param {Definitions} definitions
 */
export function homePage({ name, mcpUrl }, definitions) {
  return h(
    "article",
    { class: "document wide" },
    h(
      "header",
      { class: "heading" },
      h("h1", {}, name),
      h("p", { class: "lead" }, "Pick something to run. Saved changes show up here by themselves."),
      h("p", { class: "address" }, h("code", {}, mcpUrl), copyButton(mcpUrl)),
    ),
    KINDS.map((kind) => section(kind, definitions[kind])),
  );
}

/**
 * @param {Kind} kind
 * @param {Definitions[Kind]} definitions
 */
function section(kind, definitions) {
  const { heading, command } = SECTIONS[kind];
  const tiles = definitions.map((definition) => {
    const { name, description } = definition;
    const hasView = "inputSchema" in definition && uiOf(definition).resourceUri;
    return h(
      "a",
      { class: "card tile", href: href(kind, name), "aria-label": `Open ${name}` },
      h(
        "p",
        {},
        icon(kind),
        h("strong", {}, name),
        hasView && h("span", { class: "badge" }, "View"),
      ),
      h("p", {}, prose(description ?? definition.title ?? "No description.")),
    );
  });
  return h(
    "section",
    {},
    h("h2", {}, heading),
    tiles.length > 0
      ? h("div", { class: "tiles" }, tiles)
      : h("p", { class: "vacancy" }, prose(`None yet. \`${command}\` makes one.`)),
  );
}
