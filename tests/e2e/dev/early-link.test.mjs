// After an edit in a library, `chapplin dev` links while rustc compiles the server's crate. What it
// then runs is the executable that cargo makes, byte for byte.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { projectsTarget } from "../../support/paths.mjs";
import { waitFor } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import {
  allGone,
  bareProject,
  descendants,
  execute,
  manifest,
  tool,
  watchedCargo,
} from "./support.mjs";

/** Stands in front of `cc`. It logs whose link it is, and warns or waits while a file says so. */
function watchedLinker() {
  const folder = scratchFolder();
  const file = (name) => path.join(folder, name);
  const real = execFileSync("sh", ["-c", "command -v cc"], { encoding: "utf8" }).trim();
  const lines = [
    "#!/bin/sh",
    'case "$*" in *.early/*) whose=early ;; *rcgu.o*) whose=rustc ;; *) whose= ;; esac',
    `[ "$whose" ] && echo $whose >> '${file("log")}'`,
    `[ -e '${file("warn")}' ] && echo "a warning" >&2`,
    `while [ "$whose" = early ] && [ -e '${file("wait")}' ]; do sleep 0.02; done`,
    `'${real}' "$@" && : > '${file("ended")}'`,
  ];
  fs.writeFileSync(file("cc"), lines.join("\n"), { mode: 0o755 });
  return {
    file,
    env: { PATH: `${folder}:${process.env.PATH}` },
    links: () => fs.readFileSync(file("log"), "utf8").split("\n").filter(Boolean),
    reset() {
      fs.writeFileSync(file("log"), "");
      fs.rmSync(file("ended"), { force: true });
    },
  };
}

// Elsewhere there is no shortcut.
describe("on Linux", { skip: process.platform !== "linux" }, () => {
  const cargo = watchedCargo();
  let [project, dev, linker] = [];
  let count = 0;

  /** `inlined` is compiled into the server's crate, and `called` is not. */
  const library = (called, inlined) =>
    `pub fn called() -> u32 {\n    ${called}\n}\n\npub const INLINED: u32 = ${inlined};\n`;
  const WORD = 'format!("{} {}", parts::called(), parts::INLINED)';

  function save(inlined = 0) {
    linker.reset();
    project.write("../parts/src/lib.rs", library(++count, inlined));
  }

  /** Edits the library. Gives the answer, and the links that were started. */
  async function edit(inlined) {
    save(inlined);
    return [await execute(dev, "word"), linker.links()];
  }

  /** Edits until the early link is in use: after cargo's builds, one shows what rustc asks for. */
  async function warm() {
    for (let tries = 0; tries < 5; tries++) if (`${(await edit())[1]}` === "early") return;
    assert.fail(`no early link was used; dev printed:\n${dev.stderr}`);
  }

  async function assertIsCargos() {
    const built = path.join(projectsTarget, "debug/dev-early-link");
    const ours = fs.readFileSync(`${built}.dev`);
    const { stderr } = await project.run("cargo", "build");
    assert.match(stderr, /Compiling dev-early-link/);
    assert.ok(ours.equals(fs.readFileSync(built)), "cargo's executable differs");
  }

  before(async () => {
    project = await bareProject("dev-early-link", {
      "tools/word.rs": tool("word", WORD),
      "../parts/Cargo.toml": manifest("parts"),
      "../parts/src/lib.rs": library(0, 0),
      "../macros/Cargo.toml": manifest("macros", "\n[lib]\nproc-macro = true\n"),
      "../macros/src/lib.rs": "",
    });
    const paths = 'parts = { path = "../parts" }\nmacros = { path = "../macros" }\n';
    project.edit("Cargo.toml", "[dependencies]\n", `[dependencies]\n${paths}`);
    linker = watchedLinker();
    dev = await startDev(project, [], { env: { ...cargo.env, ...linker.env } });
  });
  after(() => dev?.stop());

  test("it is the only link, and makes cargo's executable", async () => {
    await warm();
    assert.deepEqual(await edit(), [`${count} 0`, ["early"]]);
    await assertIsCargos();
  });

  test("it is dropped when the edit reaches the server's own code", async () => {
    await warm();
    assert.deepEqual(await edit(7), [`${count} 7`, ["early", "rustc"]]);
    assert.deepEqual(await edit(7), [`${count} 7`, ["early"]]);
    assert.deepEqual(await edit(8), [`${count} 8`, ["early", "rustc"]]);
    await assertIsCargos();
  });

  test("an error in the server's crate is reported, though the old objects link", async () => {
    await warm();
    const before = await execute(dev, "word");
    project.write("../parts/src/lib.rs", library(0, 0).replace("INLINED", "RENAMED"));
    assert.equal(await execute(dev, "word"), before);
    assert.match((await dev.settled()).diagnostics[0].message, /cannot find value `INLINED`/);
    assert.deepEqual(await edit(), [`${count} 0`, ["early"]]);
  });

  test("so is a link that fails, and the next one is early again", async () => {
    await warm();
    const missing = 'unsafe extern "C" { safe fn nowhere() -> u32; } nowhere()';
    project.write("../parts/src/lib.rs", library(missing, 0));
    assert.equal(await execute(dev, "word"), `${count} 0`);
    assert.match((await dev.settled()).diagnostics[0].rendered, /undefined.*nowhere/);
    assert.deepEqual(await edit(), [`${count} 0`, ["early"]]);
  });

  test("a save stops it, and the next one is used", async () => {
    await warm();
    const builds = cargo.runs("build");
    fs.writeFileSync(linker.file("wait"), "");
    save();
    const named = () => descendants(dev.child.pid).filter((it) => it.name === "cc");
    await waitFor("the early link, and rustc's own call", () => named().length >= 2);
    const waiting = named();
    save();
    await allGone(waiting);
    fs.rmSync(linker.file("wait"));
    assert.equal(await execute(dev, "word"), `${count} 0`);
    assert.deepEqual([linker.links(), cargo.runs("build")], [["early"], builds]);
  });

  test("a linker that prints is left to rustc", async () => {
    await warm();
    fs.writeFileSync(linker.file("warn"), "");
    assert.deepEqual(await edit(), [`${count} 0`, ["early", "rustc"]]);
    assert.deepEqual(await edit(), [`${count} 0`, ["rustc"]]);
    fs.rmSync(linker.file("warn"));
    project.write(".env", "RESTART=quiet\n");
  });

  test("a macro can call `cc`, and the native library that it makes is linked", async () => {
    const native = JSON.stringify(path.dirname(linker.file("cc")));
    const [ended, log] = ["ended", "log"].map((name) => JSON.stringify(linker.file(name)));
    const source = JSON.stringify(project.path("../parts/src/lib.rs"));
    project.write(
      "../macros/src/lib.rs",
      `use std::{fs, process::Command, thread::sleep, time::Duration};

      /// Builds \`libcopy.a\` from the library's number, once an early link has read the old one.
      #[proc_macro]
      pub fn copy(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
          sleep(Duration::from_millis(100));
          while fs::read_to_string(${log}).unwrap() == "early\\n" && !fs::exists(${ended}).unwrap() {
              sleep(Duration::from_millis(10));
          }
          let source = fs::read_to_string(${source}).unwrap();
          let code = format!("int copy(void) {{ return {}; }}", source.lines().nth(1).unwrap());
          fs::write(concat!(${native}, "/copy.c"), code).unwrap();
          for call in [["cc", "-c", "-fPIC", "copy.c"], ["ar", "rcs", "libcopy.a", "copy.o"]] {
              let status = Command::new(call[0]).args(&call[1..]).current_dir(${native}).status();
              assert!(status.unwrap().success());
          }
          input
      }`,
    );
    const search = `println!("cargo::rustc-link-search=native={}", ${native});`;
    project.edit("build.rs", "check::run();", `check::run();\n${search}`);
    const block = '#[link(name = "copy")] unsafe extern "C" { safe fn copy() -> u32; }';
    project.write("tools/word.rs", tool("word", `macros::copy!{ ${block} } copy()`));
    for (let edits = 0; edits < 3; edits++) await edit();
    assert.deepEqual(await edit(), [`${count}`, ["early", "rustc"]]);
  });

  test("the source never sees the stand-in", async () => {
    project.write("tools/word.rs", tool("word", 'env!("PATH")'));
    for (let edits = 0; edits < 4; edits++) assert.doesNotMatch((await edit())[0], /chapplin-dev-/);
    assert.ok((await edit())[0].includes(linker.env.PATH));
  });
});
