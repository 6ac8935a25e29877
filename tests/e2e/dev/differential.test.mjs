// After any sequence of edits, `chapplin dev` answers as a plain `cargo run` does.
// `DIFFERENTIAL_SEED=7 DIFFERENTIAL_ROUNDS=5` runs another, longer sequence.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { run } from "../../support/process.mjs";
import { bareProject, execute, manifest, tool, watchedCargo } from "./support.mjs";

const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const ROUNDS = Number(process.env.DIFFERENTIAL_ROUNDS ?? 1);

const MAIN = `#[path = "../.chapplin/register.rs"]
mod register;

use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    if std::env::args().any(|it| it == "--facts") {
        print!("{}", tools::word::facts());
        return Ok(());
    }
    Ok(register(chapplin::Server::new("differential", "1.0.0")).run().await?)
}
`;

/** Its answer shows every input of the build. `hook` overrides a weak symbol of the archive. */
const handler = (n) => `${tool("word", "facts()")}
#[unsafe(no_mangle)]
extern "C" fn hook() -> i32 { ${n} }

unsafe extern "C" {
    safe fn own_native() -> i32;
}

pub fn facts() -> String {
    format!(
        "handler=${n} script={} config={} included={} library={} own={} dotenv={} {:?} {}",
        env!("SCRIPT"),
        env!("CONFIG"),
        env!("INCLUDED"),
        own::VALUE,
        own_native(),
        std::env::var("DOTENV").unwrap(),
        ["SCRIPT", "CONFIG", "INCLUDED", "CARGO_PKG_VERSION"].map(std::env::var),
        parts::facts(),
    )
}
`;

const parts = (n) => `unsafe extern "C" {
    safe fn native() -> i32;
    safe fn call_hook() -> i32;
    safe fn shared() -> i32;
}

pub fn facts() -> String {
    format!(
        "parts=${n} units={} native={} shared={} hook={} generated={} feature={} assertions={} version={}",
        units::value(),
        native(),
        shared(),
        call_hook(),
        include_str!(concat!(env!("OUT_DIR"), "/generated")),
        cfg!(feature = "extra"),
        cfg!(debug_assertions),
        env!("CARGO_PKG_VERSION"),
    )
}
`;

/** The lines of a build script that link `libNAME.a`, which is built outside cargo. */
const linking = (name) => `
    println!("cargo::rerun-if-changed=native/lib${name}.a");
    println!("cargo::rustc-link-search=native={}/native", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-lib=static=${name}");`;

async function archive(project, folder, name, source) {
  const file = (extension) => project.path(`${folder}/native/lib${name}.${extension}`);
  project.write(`${folder}/native/lib${name}.c`, source);
  await run("cc", ["-fPIC", "-c", file("c"), "-o", file("o")]);
  await run("ar", ["rcs", file("a"), file("o")]);
}

/** Each edit writes a number that no earlier one has. `flip` alternates. */
const SOURCE_EDITS = {
  handler: (project, n) => project.write("tools/word.rs", handler(n)),
  "own library": (project, n) => project.write("src/lib.rs", `pub const VALUE: u32 = ${n};\n`),
  dependency: (project, n) => project.write("../parts/src/lib.rs", parts(n)),
};
const OTHER_EDITS = {
  "dependency's dependency": (project, n) =>
    project.write("../units/src/lib.rs", `#[inline]\npub fn value() -> u32 { ${n} }\n`),
  "dependency's version": (project, n) => {
    const rest = '[features]\nextra = []\n[dependencies]\nunits = { path = "../units" }\n';
    project.write("../parts/Cargo.toml", manifest("parts", rest, n));
  },
  feature: (project, _, flip) =>
    project.edit(
      "Cargo.toml",
      /^parts = .*$/m,
      `parts = { path = "../parts", features = [${flip ? '"extra"' : ""}] }`,
    ),
  "build script": (project, n) => project.edit("build.rs", /SCRIPT=\w+/, `SCRIPT=${n}`),
  "build script's input": (project, n) => project.write("../parts/input.txt", `${n}`),
  "own archive": (project, n) =>
    archive(project, ".", "mine", `int own_native(void) { return ${n}; }\n`),
  "dependency's archive": (project, n) =>
    archive(
      project,
      "../parts",
      "theirs",
      `__attribute__((weak)) int hook(void) { return -1; }
      int call_hook(void) { return hook(); }
      int native(void) { return ${n}; }\n`,
    ),
  environment: (project, n) => project.write(".env", `DOTENV=${n}\n`),
  configuration: (project, n) =>
    project.write(".cargo/config.toml", `include = ["more.toml"]\n[env]\nCONFIG = "${n}"\n`),
  "included configuration": (project, n, flip) =>
    project.write(
      ".cargo/more.toml",
      `[env]\nINCLUDED = "${n}"\nCONFIG = "loses"\n[profile.dev.package.parts]\ndebug-assertions = ${flip}\n`,
    ),
};
const EDITS = { ...SOURCE_EDITS, ...OTHER_EDITS };

async function create(name) {
  const project = await bareProject(name, {
    "src/main.rs": MAIN,
    "../units/Cargo.toml": manifest("units"),
    "../parts/shared.c": "int shared(void) { return VALUE; }\n",
    "../parts/build.rs": `fn main() {${linking("theirs")}
    println!("cargo::rerun-if-changed=input.txt");
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::copy("input.txt", format!("{out}/generated")).unwrap();
    let library = format!("{out}/libshared{}", std::env::consts::DLL_SUFFIX);
    let value = format!("-DVALUE={}", std::fs::read_to_string("input.txt").unwrap());
    let flags = ["-shared", "-fPIC", "shared.c", &value, "-o", &library];
    assert!(std::process::Command::new("cc").args(flags).status().unwrap().success());
    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-link-lib=dylib=shared");
}`,
  });
  const dependencies = '[lib]\nname = "own"\n\n[dependencies]\nparts = "unset"\n';
  project.edit("Cargo.toml", "[dependencies]\n", dependencies);
  const script = `check::run();${linking("mine")}\n    println!("cargo::rustc-env=SCRIPT=unset");`;
  project.edit("build.rs", "check::run();", script);
  for (const edit of Object.values(EDITS)) await edit(project, 0, false);
  await project.chapplin("gen", "--no-bundle");
  return project;
}

async function cargoRun(project) {
  const env = { DOTENV: project.read(".env").match(/\d+/)[0] };
  return (await run("cargo", ["run", "-q", "--", "--facts"], { cwd: project.root, env })).stdout;
}

/** Every other edit once a round, each after two edits of sources, which bring the shortcut into use. */
function* sequence() {
  let state = SEED;
  const below = (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  for (let round = 0; round < ROUNDS; round++) {
    const left = Object.keys(OTHER_EDITS);
    while (left.length > 0) {
      const source = Object.keys(SOURCE_EDITS)[below(3)];
      yield* [source, below(2) ? source : "handler", ...left.splice(below(left.length), 1)];
    }
  }
  // From the third edit of a library on, `dev` links early. It must not keep that link for `VALUE`.
  for (const library of ["own library", "dependency"]) yield* [library, library, library];
}

test(`dev answers as cargo run does, with seed ${SEED}`, async (t) => {
  // Only plain cargo ever builds the twin, so nothing that `dev` has left can sway it.
  const [project, twin] = [await create("dev-differential"), await create("dev-twin")];
  const cargo = watchedCargo();
  const dev = await startDev(project, [], { env: cargo.env });
  t.after(() => dev.stop());
  const history = [];
  let [last, shortcuts] = ["", 0];
  for (const name of sequence()) {
    history.push(name);
    const flip = history.filter((it) => it === name).length % 2 === 1;
    const builds = cargo.runs("build");
    await EDITS[name](project, history.length, flip);
    const answer = await execute(dev, "word");
    if (cargo.runs("build") === builds) shortcuts++;
    await EDITS[name](twin, history.length, flip);
    assert.equal(answer, await cargoRun(twin), `after ${history.join(", ")}\n${dev.stderr}`);
    assert.notEqual(answer, last, `the answer does not show the edit of: ${name}`);
    last = answer;
  }
  assert.match(last, /^handler=(\d+) .* hook=\1 /);
  assert.equal(await cargoRun(project), last, "cargo is misled by what the shortcut has left");
  t.diagnostic(`${shortcuts} of ${history.length} edits took the shortcut`);
  if (process.platform === "linux") assert.ok(shortcuts >= 5, `only ${shortcuts} shortcuts`);
});
