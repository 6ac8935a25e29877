// A project's copy of the runtime compiles with each feature or optional part alone, and with none.
//
// The copies are members of one workspace, beside a package that is never compiled and asks for every
// feature. So they share the dependencies that clippy has checked for the repository.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { runtimeFeatures } from "../../support/cargo.mjs";
import { repository, repositoryTarget } from "../../support/paths.mjs";
import { attempt } from "../../support/process.mjs";
import { projectAt, scratchFolder } from "../../support/project.mjs";

const features = await runtimeFeatures();
const workspace = projectAt(scratchFolder());
const members = '[workspace]\nresolver = "3"\nmembers = ["copies/*", "all"]\n';
workspace.write("Cargo.toml", `${members}[profile.dev]\ndebug = false\n`);
fs.copyFileSync(path.join(repository, "Cargo.lock"), workspace.path("Cargo.lock"));
workspace.write("all/src/main.rs", "");
workspace.write(
  "all/Cargo.toml",
  `[package]\nname = "all"\nedition = "2024"\n[dependencies]
chapplin = { path = ${JSON.stringify(repository)}, features = ${JSON.stringify(features)} }\n`,
);

/** Adds the copy that a project with these features gets, with them as its default. */
async function addCopy(name, features, mention = "") {
  const project = projectAt(scratchFolder());
  await project.chapplin("new", ".", "--name", "demo", "--ui", "none", "--no-git");
  const list = JSON.stringify(features);
  project.edit("Cargo.toml", 'runtime" }', `runtime", features = ${list} }`);
  project.write("src/mention.rs", `// ${mention}\n`);
  if (name === "skills") await project.chapplin("add", "skill", "greet");
  await project.chapplin("gen");
  fs.cpSync(project.path(".chapplin/runtime"), workspace.path(`copies/${name}`), {
    recursive: true,
  });
  workspace.edit(`copies/${name}/Cargo.toml`, 'name = "chapplin"', `name = "copy-${name}"`);
  workspace.edit(`copies/${name}/Cargo.toml`, "[features]", `[features]\ndefault = ${list}`);
}

function check(...args) {
  const env = { CARGO_TARGET_DIR: repositoryTarget };
  return attempt("cargo", ["check", "--workspace", "--lib", ...args], { cwd: workspace.root, env });
}

await addCopy("none", []);

test("a feature that the copy lacks asks for `gen`, but not under `--all-features`", async () => {
  const { code, stderr } = await check("--features", "copy-none/oauth");
  assert.notEqual(code, 0);
  assert.match(stderr, /error: .*lacks the feature `oauth`.*run `chapplin gen`/);
  assert.match(stderr, /due to 1 previous error/);
  const all = await check("--all-features");
  assert.equal(all.code, 0, all.stderr);
});

test("the copy for each feature compiles, and so does that for none", async () => {
  for (const feature of features) await addCopy(feature, [feature]);
  const { code, stderr } = await check("--keep-going");
  assert.equal(code, 0, stderr);
});

const PARTS = {
  tasks: "pub fn long(tool: chapplin::Tool) -> chapplin::Tool { tool.long_running() }",
  questions: `pub async fn ask(cx: chapplin::Ctx) { let _ = cx.elicit::<()>("a", "b").await; }`,
  store: "pub fn shared(cx: chapplin::Ctx) { let _ = cx.store(); }",
  limit: "pub fn limit() { let _ = chapplin::pipeline::RateLimit::per_minute(1); }",
  keys: `pub fn guard(it: chapplin::Server) { let _ = it.authenticate(chapplin::ApiKeys::from_env("K")); }`,
  search: "pub fn search(it: chapplin::Server) { let _ = it.search_tools(); }",
};

test("code that uses a part compiles with its copy, and asks for `gen` with the bare one", async () => {
  const addUser = (name, copy, code) => {
    const dependency = `chapplin = { package = "copy-${copy}", path = "../${copy}" }`;
    const manifest = `[package]\nname = "${name}"\nedition = "2024"\n[dependencies]\n${dependency}\n`;
    workspace.write(`copies/${name}/Cargo.toml`, manifest);
    workspace.write(`copies/${name}/src/lib.rs`, code);
  };
  for (const [name, code] of Object.entries(PARTS)) {
    await addCopy(name, [], code);
    addUser(`uses-${name}`, name, code);
  }
  await addCopy("skills", []);
  addUser(
    "uses-skills",
    "skills",
    `pub fn add(it: chapplin::Server) { let _ = it.skill("", &[]); }`,
  );
  const copied = await check("--keep-going");
  assert.equal(copied.code, 0, copied.stderr);

  addUser("stale", "none", Object.values(PARTS).join("\n"));
  const { stderr } = await check();
  const errors = stderr.match(/^error\[.*/gm);
  assert.equal(errors.length, Object.keys(PARTS).length, stderr);
  for (const error of errors) assert.match(error, /run `chapplin gen`/);
});
