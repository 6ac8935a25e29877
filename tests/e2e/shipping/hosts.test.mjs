// After `chapplin install`, the real Codex CLI and Gemini CLI use the server, under a scripted model.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { cli } from "../../support/paths.mjs";
import { run } from "../../support/process.mjs";
import { projectAt, scaffold, scratchFolder } from "../../support/project.mjs";
import { codexCli, geminiCli, loopbackOnly } from "../../support/tools.mjs";

const MODEL = fileURLToPath(new URL("model.mjs", import.meta.url));

const project = await scaffold("hosted", { ui: "none" });
project.write(
  "tools/refuse.rs",
  `use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("refuse", refuse).description("Fails").read_only()
}

async fn refuse(_: (), _cx: Ctx) -> Result<String> {
    Err(Error::invalid(format!("no {} today", std::env::var("PASSED_ON")?)))
}
`,
);
project.write(
  "tools/export.rs",
  `use chapplin::prelude::*;

#[derive(Serialize, JsonSchema)]
struct Output {
    rows: u32,
}

pub fn tool() -> Tool {
    define_tool("export", export).description("Is slow").read_only().long_running()
}

async fn export(_: (), _cx: Ctx) -> Result<Output> {
    tokio::time::sleep(std::time::Duration::from_millis(2500)).await;
    Ok(Output { rows: 4711 })
}
`,
);

project.edit(
  "src/main.rs",
  "server().run()",
  'server().authenticate(chapplin::ApiKeys::from_env("API_KEYS")).run()',
);

const CALLS = [
  ["greet", { name: "Ada" }],
  ["refuse", {}],
  ["export", {}],
];
const KEY = "a-key-for-the-hosts-test";
/** Cargo must still find its own folders, which are usually in the real home. */
const CARGO_FOLDERS = {
  CARGO_HOME: process.env.CARGO_HOME ?? `${process.env.HOME}/.cargo`,
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${process.env.HOME}/.rustup`,
};

async function assertWorksIn(t, host, script, home) {
  const env = { HOME: home.root, CODEX_HOME: undefined, GEMINI_CLI_HOME: undefined };
  const install = (...args) =>
    run(cli, ["install", host, ...args], { cwd: project.root, env: { ...env, ...CARGO_FOLDERS } });

  async function converse(variables, ...server) {
    const [isolate, ...prefix] = await loopbackOnly();
    const args = [
      ...prefix,
      process.execPath,
      MODEL,
      host,
      script,
      JSON.stringify(CALLS),
      ...server,
    ];
    const options = {
      cwd: scratchFolder(),
      env: { ...env, ...variables, PASSED_ON: "soup" },
      timeout: 300_000,
    };
    const { code, log, results } = JSON.parse((await run(isolate, args, options)).stdout);
    assert.equal(code, 0, log);
    assert.ok(results.length >= 4, `${results.join("\n")}\n${log}`);
    assert.match(results[0], /Hello, Ada!/);
    assert.match(results[1], /no soup today/);
    assert.match(results[2], /wait_for_task/);
    assert.match(results.at(-1), /4711/);
  }

  await t.test("on stdio, with a variable of the host's", async () => {
    await install("--env=PASSED_ON", "--env=CHAPPLIN_INLINE_SECONDS=1", "--", "--profile=dev");
    await converse({});
  });

  await t.test("by URL, with a key from a variable", async () => {
    // The host's network is its own, so every port is free.
    await install("--url=http://127.0.0.1:3000/mcp", `--header=Authorization: Bearer \${TEAM_KEY}`);
    const variables = {
      PORT: "3000",
      TEAM_KEY: KEY,
      API_KEYS: `team=${KEY}`,
      CHAPPLIN_INLINE_SECONDS: "1",
    };
    await converse(variables, project.path("dist/hosted"));
  });
}

test("Codex CLI calls a tool, sees an error and finishes a long call", async (t) => {
  await assertWorksIn(t, "codex", await codexCli(), projectAt(scratchFolder()));
});

test("Gemini CLI calls a tool, sees an error and finishes a long call", async (t) => {
  const home = projectAt(scratchFolder());
  const security = { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } };
  // `install` keeps `trust`, which lets the tools run without a question.
  const settings = { security, mcpServers: { hosted: { trust: true } } };
  home.write(".gemini/settings.json", JSON.stringify(settings, null, 2));
  await assertWorksIn(t, "gemini", await geminiCli(), home);
});
