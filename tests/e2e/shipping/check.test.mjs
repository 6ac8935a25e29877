// `check`: on a new project as it is edited, and on servers that send what ours never would.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { scaffold, scratchFolder } from "../../support/project.mjs";
import { chapplin, scriptedServer } from "./support.mjs";

/** Each finding's first line, and its file and marked text if it has a place. */
function findings({ stderr }) {
  const blocks = stderr.split(/^(?=error|warning)/m).filter((it) => /^(error|warning)/.test(it));
  return blocks.slice(0, blocks.at(-1)?.startsWith("error: found") ? -1 : undefined).map((it) => {
    const [, file, line, indent, marks] =
      it.match(/--> (.+):\d+:\d+\n.*\n.*?\| (.*)\n.*?\| ( *)(\^+)/) ?? [];
    const place = file
      ? ` @ ${file} ${line.slice(indent.length, indent.length + marks.length)}`
      : "";
    return it.split("\n")[0] + place;
  });
}

test("in a project", async (t) => {
  const project = await scaffold("checked");
  const run = (...args) => chapplin(args, { cwd: project.root });

  await t.test("a new one passes, for both directories and against itself", async () => {
    project.write("released.json", (await run("list", "--json")).stdout);
    const strict = await run("check", "--for=claude", "--against=released.json", "--deny-warnings");
    assert.equal(strict.code, 0, strict.stderr);
    assert.doesNotMatch(strict.stderr, /Changed/);
    assert.equal((await run("check", "--for=chatgpt")).code, 0);
  });

  await t.test("each finding is at its place in the source", async () => {
    project.edit("tools/greet.rs", '.title("Greet")', "");
    project.edit("tools/greet.rs", "    name: String,", "    name: String,\n    pub tone: u8,");
    project.edit("tools/greet.rs", "    message: String,", "    message: Option<String>,");
    project.edit("tools/greet.rs", "Output { message }", "Output { message: Some(message) }");
    project.edit("tools/greet.rs", "#[derive(Deser", "#[allow(dead_code)]\n#[derive(Deser");
    const app =
      'define_app().domain("mine.test").connect_domains(["https://ok.test", "bare.test"])';
    project.edit("tools/palette.rs", "define_app()", app);
    project.edit("tools/palette.rs", "max = 359", "max = 100");
    project.write("lib/api.ts", 'export const API = "https://api.test/v1";\n');
    const calls = 'import { API } from "../lib/api";\nfetch(API);\nfetch("https://ok.test/a");\n';
    project.write("tools/palette.tsx", calls + project.read("tools/palette.tsx"));
    project.remove("prompts/welcome.rs");

    const outcome = await run("check", "--for=claude", "--against=released.json");
    assert.equal(outcome.code, 1);
    assert.deepEqual(findings(outcome), [
      "error: the view of `make_palette` connects to `https://api.test`, which its CSP does not allow @ lib/api.ts https://api.test",
      'error: the prompt `welcome` is gone @ released.json "welcome"',
      "error: the argument `tone` of `greet` is now required @ tools/greet.rs tone",
      "error: the output field `message` of `greet` may now be `null` @ tools/greet.rs message",
      'error: Claude\'s directory requires `annotations.title` on the tool `greet` @ tools/greet.rs "greet"',
      "error: the argument `hue` of `make_palette` now has a maximum of 100 @ tools/palette.rs hue",
      "error: Claude refuses the view of `make_palette`, for its domain `mine.test` @ tools/palette.rs mine.test",
      "warning: the view of `make_palette` newly needs `https://ok.test` @ tools/palette.rs https://ok.test",
      "error: `bare.test`, in `connectDomains` of the view of `make_palette`, is not an origin @ tools/palette.rs bare.test",
      "warning: the view of `make_palette` newly needs `bare.test` @ tools/palette.rs bare.test",
    ]);
  });
});

const tool = (name, more) => ({ name, inputSchema: { type: "object", properties: {} }, ...more });
const withView = (name, ui) =>
  tool(name, { _meta: { ui: { resourceUri: `ui://${name}`, ...ui } } });
const html = (text) => ({
  mimeType: "text/html;profile=mcp-app",
  text,
  _meta: { ui: { csp: {} } },
});

async function checkServer(t, tools, { views = {}, released, flags = [] } = {}) {
  const url = await scriptedServer(t, {
    "tools/list": () => ({ tools }),
    "resources/read": ({ uri }) => ({ contents: views[uri] ? [{ uri, ...views[uri] }] : [] }),
  });
  const cwd = scratchFolder();
  if (released) fs.writeFileSync(path.join(cwd, "old.json"), released);
  const against = released ? ["--against", "old.json"] : [];
  return chapplin(["check", "--url", url, ...against, ...flags], { cwd });
}

test("what hosts refuse in any server", async (t) => {
  const properties = { "a b": {}, any: true, list: { type: "array" }, far: { $ref: "#/$defs/No" } };
  const tools = [
    tool("a b"),
    tool("twice"),
    tool("twice"),
    tool("x".repeat(65)),
    tool("x".repeat(122)),
    tool("union", { inputSchema: { type: "object", oneOf: [] }, outputSchema: { type: "array" } }),
    tool("fields", { inputSchema: { type: "object", properties } }),
    ...["missing", "plain", "loads"].map((name) => withView(name)),
  ];
  const views = {
    "ui://plain": { mimeType: "text/html", text: "" },
    "ui://loads": html('<script src="https://cdn.test/a.js"></script>'),
  };
  const outcome = await checkServer(t, tools, { views });
  assert.equal(outcome.code, 1);
  assert.deepEqual(
    findings(outcome).map((it) => it.replace(/x{65,}/, "x…")),
    [
      "error: hosts refuse a tool named `a b`",
      "error: two tools are named `twice`",
      "warning: the name `x…` has over 64 characters",
      "error: Claude Code leaves out the tool `x…`",
      "error: the output schema of `union` is not of an object",
      "error: the input schema of `union` has `oneOf` at its root",
      "error: Claude Code leaves out the tool `fields`, for its argument `a b`",
      "error: the schema of `any` in `fields` is `true`",
      "warning: the list `list` of `fields` has no `items`",
      "error: a schema of `fields` refers to `#/$defs/No`, which it lacks",
      "error: the view of `missing` cannot be read",
      "error: hosts do not show the view of `plain`",
      "warning: the contents of the view of `plain` declare no CSP",
      "warning: the view of `loads` loads from `https://cdn.test`, which its CSP does not allow",
    ],
  );
});

test("a directory asks for more than its host", async (t) => {
  const tools = [tool("a", { description: "A", annotations: { readOnlyHint: true } })];
  assert.equal((await checkServer(t, tools)).code, 0);
  assert.deepEqual(findings(await checkServer(t, tools, { flags: ["--for=chatgpt"] })), [
    "error: ChatGPT's directory requires `destructiveHint`, `openWorldHint` on the tool `a`",
  ]);
});

test("a release may change a view's URI only while the old one still answers", async (t) => {
  const old = [withView("kept"), withView("moved"), withView("hidden"), tool("dropped")];
  const tools = [
    withView("kept", { resourceUri: "ui://2" }),
    withView("moved", { resourceUri: "ui://2" }),
    withView("hidden", { visibility: ["model"] }),
    tool("added"),
  ];
  const views = { "ui://2": html(""), "ui://kept": html(""), "ui://hidden": html("") };
  // As Windows PowerShell saves it.
  const released = Buffer.from(`\ufeff${JSON.stringify({ tools: old }, null, 2)}`, "utf16le");
  const outcome = await checkServer(t, tools, { views, released });
  assert.deepEqual(findings(outcome), [
    "error: the view `ui://moved` of `moved` is gone",
    "error: views can no longer call `hidden`",
    'error: the tool `dropped` is gone @ old.json "dropped"',
  ]);
  assert.match(outcome.stderr, /Changed `added` is new/);
  assert.match((await checkServer(t, [], { released: "{}" })).stderr, /not a saved listing/);
});
