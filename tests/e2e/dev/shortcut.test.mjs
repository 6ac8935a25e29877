// Edits that `chapplin dev` builds without cargo, and those that it must leave to cargo.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { projectsTarget } from "../../support/paths.mjs";
import { bareProject, execute, tool, watchedCargo } from "./support.mjs";

const cargo = watchedCargo();
const built = path.join(projectsTarget, "debug/dev-shortcut");
let project;
let dev;
let edits = 0;

const PARTS = 'pub const UNIT: &str = "metre";\n\nfn idle() {}\n';

/** Saves the handler of `word`. Gives its answer, and whether cargo ran. */
async function edit(body) {
  const builds = cargo.runs("build");
  project.write("tools/word.rs", `${tool("word", body)}// ${edits++}\n`);
  const answer = await execute(dev, "word");
  return [answer, cargo.runs("build") > builds ? "cargo" : "shortcut"];
}

/** Edits until the shortcut is in use: cargo builds one after a change of its own, and shows one. */
async function warm() {
  for (let tries = 0; tries < 4; tries++) if ((await edit("0"))[1] === "shortcut") return;
  assert.fail(`every edit ran cargo; dev printed:\n${dev.stderr}`);
}

before(async () => {
  project = await bareProject("dev-shortcut", {
    "../parts/Cargo.toml": '[package]\nname = "parts"\nversion = "0.1.0"\nedition = "2024"\n',
    "../parts/src/lib.rs": PARTS,
    "../motto.txt": "one",
    "src/lib.rs": "pub mod both;\n",
    "src/both.rs": 'pub const WORD: &str = "first";\n',
  });
  project.edit("Cargo.toml", "[dependencies]\n", '[dependencies]\nparts = { path = "../parts" }\n');
  project.edit("Cargo.toml", "publish", 'description = "it\'s $HOME! `é`"\npublish');
  project.edit("src/main.rs", "mod register;", "mod register;\npub mod both;");
  dev = await startDev(project, [], { env: cargo.env });
});
after(() => dev?.stop());

test("`always-cargo` turns it off", async () => {
  const settings = project.read("chapplin.toml");
  project.write("chapplin.toml", `${settings}always-cargo = true\n`);
  for (const word of ["1", "2", "3"]) assert.deepEqual(await edit(word), [word, "cargo"]);
  project.write("chapplin.toml", settings);
});

// Elsewhere there is no shortcut.
describe("on Linux", { skip: process.platform !== "linux" }, () => {
  test("an edit runs no cargo, and leaves cargo's own work as it was", async () => {
    await warm();
    const before = fs.statSync(built).mtimeMs;
    const description = 'env!("CARGO_PKG_DESCRIPTION")';
    assert.deepEqual(await edit(description), ["it's $HOME! `é`", "shortcut"]);
    assert.equal(fs.statSync(built).mtimeMs, before);

    const { stderr } = await project.run("cargo", "build");
    assert.deepEqual(stderr.match(/Compiling \S+/g), ["Compiling dev-shortcut"]);
    assert.ok(fs.readFileSync(built).includes("it's $HOME!"));
    assert.equal((await edit("7"))[0], "7");
  });

  test("errors and warnings are those that cargo gives, of every crate", async () => {
    await warm();
    assert.deepEqual(await edit("let unused = 1; 2"), ["2", "shortcut"]);
    const warnings = (await dev.settled()).diagnostics;
    assert.deepEqual(
      warnings.map((it) => path.basename(it.file)),
      ["lib.rs", "word.rs"],
    );
    assert.deepEqual(await edit("absent"), ["2", "shortcut"]);
    const { status, diagnostics } = await dev.settled();
    assert.equal(status, "error");

    const builds = cargo.runs("build");
    project.write(".env", "");
    assert.deepEqual((await dev.settled()).diagnostics, diagnostics);
    assert.ok(cargo.runs("build") > builds);
  });

  test("a link that fails is cargo's to explain, and the shortcut goes on", async () => {
    await warm();
    const missing = 'unsafe extern "C" { safe fn nowhere() -> u8; } nowhere()';
    assert.deepEqual(await edit(missing), ["0", "cargo"]);
    assert.match((await dev.settled()).diagnostics[0].rendered, /undefined.*nowhere/);
    await warm();
  });

  test("the source never sees the linker's setting", async () => {
    await warm();
    const read = 'option_env!("GLIBC_TUNABLES").unwrap_or("unset")';
    assert.deepEqual(await edit(read), ["unset", "cargo"]);
    await edit("0");
    project.write(".env", "RESTART=tunables\n");
  });

  test("a file that an edit brings in is watched", async () => {
    await warm();
    assert.deepEqual(await edit('include_str!("../../motto.txt")'), ["one", "shortcut"]);
    project.write("../motto.txt", "two");
    assert.equal(await execute(dev, "word"), "two");
  });

  test("a change of another crate is never missed", async () => {
    await warm();
    const words = '[parts::UNIT, dev_shortcut::both::WORD, crate::both::WORD].join(" ")';
    project.edit("../parts/src/lib.rs", "metre", "furlong");
    assert.equal((await edit(words))[0], "furlong first first");
    await warm();
    await edit(words);
    project.edit("src/both.rs", "first", "second");
    assert.equal(await execute(dev, "word"), "furlong second second");
  });

  test("a library's edits take the shortcut too, with its errors and warnings", async () => {
    const builds = () => cargo.runs("build");
    project.write(".env", "RESTART=library\n");
    await warm();
    await edit("parts::UNIT");
    const unit = async (value) => {
      const before = builds();
      project.write("../parts/src/lib.rs", PARTS.replace('"metre"', value));
      return [await execute(dev, "word"), builds() > before ? "cargo" : "shortcut"];
    };
    assert.deepEqual(await unit('"foot"'), ["foot", "cargo"]);
    assert.deepEqual(await unit('"yard"'), ["yard", "shortcut"]);
    assert.deepEqual(await unit("absent"), ["yard", "shortcut"]);
    assert.match((await dev.settled()).diagnostics[0].message, /cannot find value `absent`/);
    assert.deepEqual(await unit('"mile"'), ["mile", "shortcut"]);

    // An edit of the server's crate leaves the library, and its warning, as they are.
    const deps = path.join(projectsTarget, "debug/deps");
    const rlibs = () => fs.readdirSync(deps).filter((it) => /^libparts-.*\.rlib$/.test(it));
    const times = () => rlibs().map((it) => fs.statSync(path.join(deps, it)).mtimeMs);
    await edit("1");
    const before = times();
    assert.deepEqual(await edit("parts::UNIT"), ["mile", "shortcut"]);
    assert.deepEqual(times(), before);
    const { diagnostics } = await dev.settled();
    assert.deepEqual(
      diagnostics.map((it) => it.message),
      ["function `idle` is never used"],
    );
  });

  test("cargo takes over when its settings change", async () => {
    await warm();
    project.write("../.cargo/config.toml", '[env]\nMOOD = "calm"\n');
    assert.deepEqual(await edit('env!("MOOD")'), ["calm", "cargo"]);
    await warm();
    assert.deepEqual(await edit('env!("MOOD")'), ["calm", "shortcut"]);
  });

  test("so it does for a variable that rustup may have set", async () => {
    for (const macro of ["option_env", "env"]) {
      project.write(".env", `RESTART=${macro}\n`);
      await warm();
      const [, way] = await edit(`format!("{:?}", ${macro}!("RUSTUP_UNSET"))`);
      assert.equal(way, "cargo", macro);
    }
  });

  test("a build script that reads the edited file has its say", async () => {
    const length = 'std::fs::read_to_string("tools/word.rs").unwrap().contains("long")';
    const original = project.read("build.rs");
    const withScript = (line) => original.replace("check::run();", `check::run();\n${line}`);
    project.write("build.rs", withScript(`println!("cargo::rustc-env=LONG={}", ${length});`));
    await warm();
    assert.deepEqual(await edit('env!("LONG")'), ["false", "shortcut"]);
    assert.deepEqual(await edit('/* long */ env!("LONG")'), ["true", "cargo"]);

    const file = 'std::env::var("OUT_DIR").unwrap() + "/value"';
    project.write(
      "build.rs",
      withScript(`std::fs::write(${file}, ${length}.to_string()).unwrap();`),
    );
    const value = 'include_str!(concat!(env!("OUT_DIR"), "/value"))';
    assert.deepEqual(await edit(value), ["false", "cargo"]);
    assert.deepEqual(await edit(value), ["false", "cargo"]);
    assert.deepEqual(await edit(`/* long */ ${value}`), ["true", "cargo"]);
    fs.rmSync((await edit('concat!(env!("OUT_DIR"), "/value")'))[0]);
    project.write("build.rs", original);
  });
});
