// The build cache that a user's projects share. The projects here are tiny, with a stand-in for the
// runtime, so that a cold build takes seconds; the benchmark's row `second-project` has real ones.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { cli, exe } from "../../support/paths.mjs";
import { run } from "../../support/process.mjs";
import { projectAt, scratchFolder } from "../../support/project.mjs";

const parent = scratchFolder();
const scratch = () => fs.mkdtempSync(parent + path.sep);
const cache = scratch();
const env = { CARGO_TARGET_DIR: undefined, CHAPPLIN_CACHE: cache, CARGO_NET_OFFLINE: "true" };
const RUNTIME = "vendor/.chapplin/runtime";
const snapshots = () => fs.readdirSync(path.join(cache, "builds-v1"));

/** Every project has the same name and layout, which is when cargo alone would confuse them. */
function create(own, runtime = "usual") {
  const project = projectAt(path.join(scratch(), "my é project"));
  const head = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2024"\n`;
  const files = {
    "chapplin.toml": 'ui = "none"\n',
    "Cargo.toml": `${head("demo")}[dependencies]\nchapplin = { path = "${RUNTIME}" }\n`,
    "src/main.rs": `fn main() { print!("${own} {}", chapplin::facts()); }\n`,
    [`${RUNTIME}/Cargo.toml`]: `${head("chapplin")}[features]\nextra = []\n[dependencies]\nanyhow = "1"\n`,
    [`${RUNTIME}/src/lib.rs`]: `pub fn facts() -> String {
      anyhow::anyhow!("${runtime} {} {}", cfg!(feature = "extra"), cfg!(debug_assertions)).to_string()
    }`,
  };
  for (const [file, text] of Object.entries(files)) project.write(file, text);
  project.seedLockFile();
  return project;
}

/** Gives what the binary prints, and the packages that cargo compiled. */
async function build(project, more = {}) {
  const options = { cwd: project.root, env: { ...env, ...more } };
  const { stderr } = await run(cli, ["build", "--", "--profile", "dev"], options);
  const { stdout } = await run(project.path(`dist/demo${exe}`), []);
  return [stdout, [...stderr.matchAll(/Compiling (\S+)/g)].map((it) => it[1]).join(" ")];
}

const ALL = "anyhow chapplin demo";
let early;

before(async () => {
  // Its files are older than anything in the cache, so by their times they look built already.
  early = create("early", "other");
  assert.deepEqual(await build(create("first")), ["first usual false true", ALL]);
});

test("a second project compiles only its own crate, and plain cargo carries on", async () => {
  const project = create("second");
  assert.deepEqual(await build(project), ["second usual false true", "demo"]);
  assert.equal(snapshots().length, 1);
  const { stderr } = await run("cargo", ["build"], { cwd: project.root, env });
  assert.doesNotMatch(stderr, /Compiling/);

  project.edit(`${RUNTIME}/src/lib.rs`, "usual", "edited");
  assert.deepEqual(await build(project), ["second edited false true", "chapplin demo"]);
  await run("cargo", ["clean"], { cwd: project.root, env });
});

test("`dev` takes from it and adds to it", async (t) => {
  const own = { ...env, CHAPPLIN_CACHE: scratch() };
  for (const name of ["giver", "taker"]) {
    const dev = await startDev(create(name), [], { env: own, ready: false });
    t.after(() => dev.stop());
    assert.equal((await dev.settled()).output, `${name} usual false true`);
    assert.equal(/Reused 1 compiled package/.test(dev.stderr), name === "taker");
  }
});

test("another runtime, feature, profile or flag is never served from it", async () => {
  assert.deepEqual(await build(early), ["early other false true", "chapplin demo"]);

  const featured = create("featured");
  featured.edit("Cargo.toml", " }", ', features = ["extra"] }');
  assert.deepEqual(await build(featured), ["featured usual true true", "chapplin demo"]);

  const profiled = create("profiled");
  profiled.write(".cargo/config.toml", "[profile.dev]\ndebug-assertions = false\n");
  assert.deepEqual(await build(profiled), ["profiled usual false false", ALL]);

  const flags = { RUSTFLAGS: "-C debug-assertions=off" };
  assert.deepEqual(await build(create("flagged"), flags), ["flagged usual false false", ALL]);
});

test("two projects fill an empty cache at once", async () => {
  const own = { CHAPPLIN_CACHE: scratch() };
  const both = await Promise.all(["a", "b"].map((name) => build(create(name), own)));
  assert.deepEqual(
    both.map(([facts]) => facts),
    ["a usual false true", "b usual false true"],
  );
  assert.deepEqual(await build(create("c"), own), ["c usual false true", "demo"]);
});

test("a damaged cache costs only time", async () => {
  const own = { CHAPPLIN_CACHE: scratch() };
  await build(create("a"), own);
  const files = fs.readdirSync(own.CHAPPLIN_CACHE, { recursive: true });
  fs.truncateSync(
    path.join(
      own.CHAPPLIN_CACHE,
      files.find((it) => /libanyhow.*rlib$/.test(it)),
    ),
  );
  assert.deepEqual(await build(create("b"), own), ["b usual false true", ALL]);
  assert.deepEqual(await build(create("c"), own), ["c usual false true", "demo"]);
});

test("it is left alone with a target folder of the user's, or when turned off", async () => {
  const before = snapshots();
  const [project, target] = [create("own", "unseen"), scratch()];
  assert.equal((await build(project, { CARGO_TARGET_DIR: target }))[1], ALL);
  assert.ok(fs.existsSync(path.join(target, `debug/demo${exe}`)));
  assert.ok(!fs.existsSync(project.path("target")));
  assert.equal((await build(project, { CHAPPLIN_CACHE: "off" }))[1], ALL);
  assert.deepEqual(snapshots(), before);
});
