// Projects with views in them, and a host that checks every message of a view.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import { after } from "node:test";
import { specTypeSchemas } from "@modelcontextprotocol/client";
import Ajv from "ajv/dist/2020.js";
import { launchBrowser } from "../../support/browser.mjs";
import { showView } from "../../support/host.mjs";
import { waitFor } from "../../support/process.mjs";
import { scaffold } from "../../support/project.mjs";

export const FRAMEWORKS = ["preact", "react", "solid", "hono"];

export const PALETTE = {
  hue: 210,
  harmony: "analogous",
  swatches: [
    { hex: "#176d5f", dark: true },
    { hex: "#c4c3ef", dark: false },
  ],
};

export function fixture(name) {
  return fs.readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
}

export function structured(structuredContent) {
  return {
    content: [{ type: "text", text: JSON.stringify(structuredContent) }],
    structuredContent,
  };
}

/** A scaffold, with the means to add a view under a tool of its own, and to read its HTML. */
export async function viewProject(name, { bridge, ...options } = {}) {
  const project = await scaffold(name, options);
  if (bridge) project.write("chapplin.toml", `bridge = "${bridge}"\nui = "${options.ui}"\n`);
  return Object.assign(project, {
    addView(name, source) {
      const tool = `use chapplin::prelude::*;
pub fn tool() -> Tool { define_tool(${JSON.stringify(name.replaceAll(/\W/g, "_"))}, run).description("A test") }
async fn run(_: (), _cx: Ctx) -> Result<()> { Ok(()) }
`;
      project.write(`tools/${name}.rs`, tool);
      project.write(`tools/${name}.tsx`, source);
    },
    html: (name) => project.read(`.chapplin/apps/${name}.html`),
  });
}

/** A view that shows `jsx`, after the statements of `prelude`. */
export function viewOf(jsx, prelude = "", config = {}) {
  return `import { defineApp, getApp } from "chapplin";
${prelude}
export const app = defineApp({ config: ${JSON.stringify(config)}, ui: (props) => ${jsx} });
`;
}

/**
 * Starts a browser for the tests of a file, and returns the function that shows a view in it. A view
 * stays until the next one or the end of the test; then everything that it sent is checked.
 */
export async function startBrowser(launch = launchBrowser) {
  const browser = await launch();
  const page = await browser.newPage({ viewport: { width: 640, height: 720 } });
  let shown;
  async function check() {
    const view = shown;
    shown = undefined;
    (await view?.sent())?.forEach(validate);
  }
  after(() => browser.close());
  return async (t, html, options) => {
    await check();
    shown = await showView(browser, { page, html, ...options });
    t.after(check);
    return shown;
  };
}

/** Waits until `read()` gives `expected`, and fails with the difference if it never does. */
export async function eventually(read, expected) {
  let failure;
  const equal = async () => {
    const actual = await read();
    try {
      assert.deepEqual(actual, expected);
      return true;
    } catch (error) {
      failure = error;
    }
  };
  await waitFor(() => failure.message, equal, 60_000);
}

const schema = createRequire(import.meta.url)("@modelcontextprotocol/ext-apps/schema.json");
const ajv = new Ajv({ strict: false, validateFormats: false });
const byMethod = new Map(
  Object.values(schema.$defs).map((definition) => [
    definition.properties?.method?.const,
    definition,
  ]),
);

/** The messages that MCP itself defines, which are not in the extension's schema. */
const CORE = {
  "tools/call": "CallToolRequest",
  "resources/read": "ReadResourceRequest",
  "resources/list": "ListResourcesRequest",
  "resources/templates/list": "ListResourceTemplatesRequest",
  "prompts/list": "ListPromptsRequest",
  "sampling/createMessage": "CreateMessageRequest",
  ping: "PingRequest",
  "notifications/message": "LoggingMessageNotification",
  "notifications/cancelled": "CancelledNotification",
  "notifications/tools/list_changed": "ToolListChangedNotification",
};

function validate(message) {
  const text = JSON.stringify(message);
  const check = (type, value) =>
    assert.equal(specTypeSchemas[type]["~standard"].validate(value).issues, undefined, text);
  check("JSONRPCMessage", message);
  const { method, params } = message;
  if (method === undefined) return;
  if (method in CORE) return check(CORE[method], { method, params });
  assert.ok(byMethod.has(method), `no schema has ${method}`);
  const valid = ajv.compile(byMethod.get(method));
  assert.ok(valid({ method, params }), `${text}: ${ajv.errorsText(valid.errors)}`);
}
