// The port in docs/from-rmcp.md, step by step: a client gets the same answers before and after.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { withoutWarnings } from "../../support/cargo.mjs";
import { connectStdio } from "../../support/client.mjs";
import { exe, projectsTarget, repository } from "../../support/paths.mjs";
import { DEV_PROFILES, projectAt, scratchFolder } from "../../support/project.mjs";

const page = fs.readFileSync(path.join(repository, "docs/from-rmcp.md"), "utf8");
const blocks = (language) =>
  [...page.matchAll(new RegExp(`^\`{3}${language}\n(.*?)^\`{3}$`, "gms"))].map((it) => it[1]);

/** With a new project's profile, so that most dependencies are built already. */
const MANIFEST = `[package]\nname = "notes"\nversion = "0.1.0"\nedition = "2021"\n\n${blocks("toml")[0]}
${DEV_PROFILES}`;

async function buildAndAsk(t, project) {
  const { code, stderr } = await withoutWarnings(project.root, ["build"]);
  assert.equal(code, 0, stderr);
  const client = await connectStdio(t, path.join(projectsTarget, "debug", `notes${exe}`));
  async function call(name, args) {
    const result = await client.callTool({ name, arguments: args });
    return [result.isError ?? false, result.structuredContent ?? result.content[0].text];
  }
  const tools = (await client.listTools()).tools.map((it) => [
    it.name,
    it.description,
    it.inputSchema.required,
    it.annotations?.readOnlyHint ?? false,
  ]);
  const answers = [
    await call("save_note", { title: "a", text: "milk" }),
    await call("read_note", { title: "a" }),
    await call("read_note", { title: "b" }),
  ];
  const seen = [client.getServerVersion().name, client.getInstructions(), tools.sort(), answers];
  await client.close();
  return seen;
}

test("an rmcp server still runs after `init`, and answers the same once ported", async (t) => {
  const [original, ...ported] = blocks("rust");
  const project = projectAt(scratchFolder());
  project.write("Cargo.toml", MANIFEST);
  project.write("src/main.rs", original);
  project.seedLockFile();
  await project.chapplin("init");
  const before = await buildAndAsk(t, project);
  assert.deepEqual(before.at(-1), [
    [false, { count: 1 }],
    [false, "milk"],
    [true, "no note has that title"],
  ]);

  for (const code of ported) project.write(code.match(/^\/\/ (\S+)/)[1], code);
  await project.chapplin("gen", "--deny-warnings");
  assert.deepEqual(await buildAndAsk(t, project), before);
});
