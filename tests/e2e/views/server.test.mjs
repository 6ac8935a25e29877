// Views as a real server offers them: metadata where hosts look, and a call from the frame to Rust.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { McpUiResourceMetaSchema, McpUiToolMetaSchema } from "@modelcontextprotocol/ext-apps";
import { getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";
import { connectStdio } from "../../support/client.mjs";
import { exe, projectsTarget } from "../../support/paths.mjs";
import { eventually, fixture, startBrowser, viewOf, viewProject } from "./support.mjs";

const open = await startBrowser();
const project = await viewProject("views-server");
project.write("tools/map.rs", fixture("map.rs"));
project.write("tools/map.tsx", viewOf("<p>first map</p>"));
await project.chapplin("gen");
await project.run("cargo", "build");

const connect = (t) => connectStdio(t, path.join(projectsTarget, "debug", `views-server${exe}`));
const read = async (client, uri) => (await client.readResource({ uri })).contents[0];
const toolOf = async (client, name) =>
  (await client.listTools()).tools.find((tool) => tool.name === name);

test("what `app()` declares is on the list entry and on the contents", async (t) => {
  const client = await connect(t);
  const tool = await toolOf(client, "show_map");
  const uri = getToolUiResourceUri(tool);
  const toolMeta = { resourceUri: uri, visibility: ["app"] };
  assert.deepEqual(tool._meta, { ui: toolMeta, "ui/resourceUri": uri });
  assert.deepEqual(McpUiToolMetaSchema.parse(toolMeta), toolMeta);

  const ui = {
    csp: {
      connectDomains: ["https://api.example.test"],
      resourceDomains: ["https://*.cdn.example.test"],
      frameDomains: ["https://frames.example.test"],
      baseUriDomains: ["https://base.example.test"],
    },
    permissions: { camera: {}, microphone: {}, geolocation: {}, clipboardWrite: {} },
    domain: "map.example.test",
    prefersBorder: false,
    availableDisplayModes: ["inline", "fullscreen"],
    preferredDisplayMode: "fullscreen",
  };
  assert.deepEqual(McpUiResourceMetaSchema.parse(ui), ui);
  const listed = (await client.listResources()).resources.find((it) => it.uri === uri);
  for (const place of [listed, await read(client, uri)]) {
    assert.equal(place.mimeType, "text/html;profile=mcp-app");
    const { availableDisplayModes, preferredDisplayMode } = ui;
    assert.deepEqual(place._meta, {
      ui,
      "openai/ui": { availableDisplayModes, preferredDisplayMode },
      "openai/widgetDescription": "A map",
    });
  }
});

test("a hashed URI changes with the HTML alone, and any hash reads the current HTML", async (t) => {
  const client = await connect(t);
  const advertised = async () => getToolUiResourceUri(await toolOf(client, "show_map"));
  const first = await advertised();
  assert.match(first, /^ui:\/\/show_map\/app\.html\?v=[0-9a-f]+$/);
  project.remove(".chapplin/apps");
  await project.chapplin("gen");
  assert.equal(await advertised(), first);

  project.edit("tools/map.tsx", "first map", "second map");
  await project.chapplin("gen");
  assert.notEqual(await advertised(), first);
  for (const uri of [first, await advertised(), "ui://show_map/app.html"]) {
    assert.match((await read(client, uri)).text, /second map/);
  }
});

test("the scaffold's view calls its tool", async (t) => {
  const client = await connect(t);
  const input = { hue: 0 };
  const result = await client.callTool({ name: "make_palette", arguments: input });
  const { text } = await read(client, "ui://make_palette/app.html");
  const view = await open(t, text, { client, input, result });
  const colours = () => view.frame.getByRole("listitem").allTextContents();
  const hexes = ({ structuredContent }) => structuredContent.swatches.map((it) => it.hex);
  await eventually(colours, hexes(result));

  const triadic = { name: "make_palette", arguments: { hue: 0, harmony: "triadic" } };
  const expected = hexes(await client.callTool(triadic));
  assert.notDeepEqual(expected, hexes(result));
  await view.frame.getByRole("button", { name: "triadic" }).click();
  await eventually(colours, expected);
  assert.deepEqual(view.errors, []);
});
