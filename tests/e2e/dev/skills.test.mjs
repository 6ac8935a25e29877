// `chapplin dev` serves a skill as it is on disk.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { BUILD_TIMEOUT } from "../../support/process.mjs";
import { bareDev, connect } from "./support.mjs";

test("a skill is added, edited and removed while it runs", async (t) => {
  const { project, dev } = await bareDev("dev-skills", {
    "chapplin.toml": 'edition = 2\nui = "none"\n[dev]\nhold-seconds = 900\n',
  });
  t.after(() => dev.stop());
  const client = await connect(`${dev.url}/mcp`, "2025");
  t.after(() => client.close());
  const ask = (method, params) =>
    client.request({ method, params }, ResultSchema, { timeout: BUILD_TIMEOUT });
  await client.ask("word");

  project.write("skills/a/SKILL.md", "---\nname: a\ndescription: First\n---\nSteps\n");
  assert.equal((await ask("skills/list")).skills[0].frontmatter.description, "First");

  project.edit("skills/a/SKILL.md", "Steps", "Other steps");
  const uri = "skill://a/SKILL.md";
  assert.match((await ask("resources/read", { uri })).contents[0].text, /Other steps/);

  project.write("skills/a/scripts/run é.js", "run();");
  const { skill } = await ask("skills/get", { uri });
  const digest = `sha256:${createHash("sha256").update("run();").digest("hex")}`;
  assert.deepEqual(skill.resources[1], {
    uri: "skill://a/scripts/run%20%C3%A9.js",
    digest,
    size: 6,
  });

  project.remove("skills");
  await assert.rejects(ask("resources/read", { uri }), /no resource/);
});
