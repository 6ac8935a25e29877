// How to point a real host at the dev server.

/** @import { Status } from "../types.js" */
import { h } from "../lib/dom.js";
import { tabs } from "../ui/controls.js";
import { codeBlock, jsonBlock, paragraph } from "../ui/text.js";

/** @param {Status} status */
export function connectPage({ name: given, mcpUrl: url }) {
  // The name goes into a command, so it is cut down to what no shell reads.
  const name = given.replace(/[^\w.-]+/g, "-");
  const hosts = {
    Claude: throughTunnel(url, "In Claude's settings, under Connectors, add a custom connector:"),
    "Claude Code": [
      step(
        "Run this in the project that should have the server:",
        codeBlock(`claude mcp add --transport http ${name} ${url}`),
      ),
    ],
    ChatGPT: throughTunnel(url, "In ChatGPT's settings, turn on developer mode and create an app:"),
    "VS Code": [
      step(
        "Put this in `.vscode/mcp.json`:",
        jsonBlock({ servers: { [name]: { type: "http", url } } }),
      ),
      step("Start the server from that file, and use it in the chat's agent mode."),
    ],
    Cursor: [
      step("Put this in `.cursor/mcp.json`:", jsonBlock({ mcpServers: { [name]: { url } } })),
      step("Turn the server on in Cursor's MCP settings."),
    ],
  };
  const { list, panels } = tabs(
    "Hosts",
    Object.entries(hosts).map(([label, steps]) => ({
      label,
      content: h("ol", { class: "steps" }, steps),
    })),
  );
  return h(
    "article",
    { class: "document" },
    h(
      "header",
      { class: "heading" },
      h("h1", {}, "Connect a host"),
      h(
        "p",
        { class: "lead" },
        "A host stays connected while you edit, and is told of each rebuild.",
      ),
    ),
    h("section", { class: "card" }, h("header", {}, list), panels),
  );
}

/**
 * @param {string} url
 * @param {string} last
 */
function throughTunnel(url, last) {
  const { origin, port } = new URL(url);
  return [
    step(
      "This host calls from the internet, so it needs a public address. Start any tunnel, such as:",
      codeBlock(`cloudflared tunnel --url ${origin}`),
    ),
    step(
      "Restart with the tunnel's host name. That opens `/mcp`, and nothing else, to anyone who has it.",
      codeBlock(`chapplin dev --port ${port || 80} --allow-host TUNNEL_HOST`),
    ),
    step(last, codeBlock("https://TUNNEL_HOST/mcp")),
  ];
}

/**
 * @param {string} text
 * @param {Node} [code]
 */
function step(text, code) {
  return h("li", {}, paragraph(text), code);
}
