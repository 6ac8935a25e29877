// The generated types, held against what serde really reads and writes.
//
// A server is built with one tool for each type of `corpus/` and of a random set. schemars suggests
// values, serde reads them and writes them back, and `tsc` must agree with it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { before, test } from "node:test";
import { scaffold } from "../../support/project.mjs";
import { holdClaims, writtenClaims } from "./claims.mjs";
import { generateTypes } from "./generator.mjs";
import { randomFrom, seed } from "./random.mjs";
import { closed, mutate, sample, validator } from "./values.mjs";

const RANDOM_TYPES = 70;
const SAMPLES = 10;
const MUTANTS = 4;

const toolFile = ({ tool, rust }) => `use chapplin::prelude::*;

pub type Root = ${rust};

#[derive(Deserialize, JsonSchema)]
pub struct Input { pub value: Root }

pub fn tool() -> Tool { define_tool("${tool}", run).description("Gives back what it gets") }

async fn run(input: Input, _: Ctx) -> Result<Root> { Ok(input.value) }
`;

const mainFile = (modules, cases) => `#![allow(dead_code, unused_imports, non_camel_case_types)]
#[path = "../.chapplin/register.rs"]
mod register;
use register::*;
${modules.map((name) => `mod ${name};`).join("\n")}

use chapplin::prelude::*;
use schemars::generate::SchemaSettings;

macro_rules! cases {
    ($($tool:ident)*) => {
        fn schemas() -> Vec<Value> {
            let reading = || SchemaSettings::draft2020_12().for_deserialize().into_generator();
            let writing = || SchemaSettings::draft2020_12().for_serialize().into_generator();
            vec![$(json!({
                "in": reading().root_schema_for::<tools::$tool::Input>(),
                "out": writing().root_schema_for::<tools::$tool::Root>(),
            })),*]
        }

        /// \`None\` if serde refuses to read the value, and an empty list if it cannot write it back.
        fn round_trip(tool: &str, value: Value) -> Option<Vec<Value>> {
            match tool {
                $(stringify!($tool) => {
                    let input: tools::$tool::Input = serde_json::from_value(value).ok()?;
                    Some(serde_json::to_value(input.value).into_iter().collect())
                })*
                _ => unreachable!(),
            }
        }
    };
}
cases!(${cases.map((it) => it.tool).join(" ")});

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let answer = match std::env::args().nth(1) {
        None => {
            let client = register(chapplin::Server::new("types", "1.0.0")).test_client();
            json!({ "schemas": schemas(), "listing": client.listing().await? })
        }
        Some(file) => {
            let values: Vec<(String, Value)> = serde_json::from_slice(&std::fs::read(file)?)?;
            values.into_iter().map(|(tool, value)| json!(round_trip(&tool, value))).collect()
        }
    };
    println!("{answer}");
    Ok(())
}
`;

let project;
const cases = [];
const written = [];

async function ask(...args) {
  return JSON.parse((await project.run("cargo", "run", "--quiet", "--", ...args)).stdout);
}

function roundTrips(claims) {
  project.write("values.json", JSON.stringify(claims.map(({ tool, value }) => [tool, value])));
  return ask("values.json");
}

/** The claim that a tool's `structuredContent` can, or cannot, be this output. */
function outputClaim(tool, value, takes) {
  const { isWrapped } = cases.find((it) => it.tool === tool);
  return { tool, side: "out", value: isWrapped ? { result: value } : value, takes };
}

before(async () => {
  project = await scaffold("types-against-serde", { ui: "none" });
  // So that `gen` warns of a type that it cannot read.
  project.edit("chapplin.toml", '"none"', '"preact"');
  for (const folder of ["tools", "resources", "prompts"]) project.remove(folder);
  const modules = ["random"];
  const corpus = new URL("corpus/", import.meta.url);
  for (const file of fs.readdirSync(corpus)) {
    const source = fs.readFileSync(new URL(file, corpus), "utf8");
    const module = file.replace(".rs", "");
    modules.push(module);
    project.write(`src/${file}`, source);
    for (const { type, ...claim } of writtenClaims(source)) {
      const tool = `${module}_${type.toLowerCase()}`;
      written.push({ tool, ...claim });
      // Not all of these have a schema that says what serde does, so their claims are written out.
      if (!cases.some((it) => it.tool === tool))
        cases.push({ tool, rust: `crate::${module}::${type}` });
    }
  }
  const { source, types } = generateTypes(randomFrom(seed), RANDOM_TYPES);
  project.write("src/random.rs", source);
  for (const { name, loose } of types) {
    cases.push({
      tool: name.toLowerCase(),
      rust: `crate::random::${name}`,
      isRandom: true,
      loose,
    });
  }
  for (const it of cases) project.write(`tools/${it.tool}.rs`, toolFile(it));
  project.write("src/main.rs", mainFile(modules, cases));
  await project.chapplin("gen", "--no-bundle", "--deny-warnings");

  const { schemas, listing } = await ask();
  for (const [index, it] of cases.entries()) {
    it.schemas = schemas[index];
    // No type here has a field of that name, so it is the runtime's.
    const { outputSchema } = listing.tools.find((tool) => tool.name === it.tool);
    it.isWrapped = "result" in (outputSchema.properties ?? {});
  }
});

test("the corpus: every attribute, and the standard library", async (t) => {
  const inputs = written
    .filter((it) => it.side === "in")
    .map((it) => ({ ...it, value: { value: it.value } }));
  const answers = await roundTrips(inputs);
  const disputed = inputs.filter((claim, index) => claim.takes !== (answers[index] !== null));
  assert.deepEqual(disputed, [], "serde must agree with each written claim");

  const real = inputs.flatMap(({ tool }, index) =>
    (answers[index] ?? []).map((value) => outputClaim(tool, value, true)),
  );
  const outputs = written
    .filter((it) => it.side === "out")
    .map((it) => outputClaim(it.tool, it.value, it.takes));
  await holdClaims(project, [...inputs, ...real, ...outputs]);
  t.diagnostic(
    `${inputs.length} inputs, ${real.length} real outputs, ${outputs.length} written ones`,
  );
});

test(`random types from the seed ${seed}`, async (t) => {
  const random = randomFrom(seed);
  const tried = [];
  for (const { tool, schemas, loose } of cases.filter((it) => it.isRandom)) {
    const fits = {
      in: validator(schemas.in),
      out: validator(schemas.out),
      exactly: validator(closed(schemas.in)),
    };
    const values = new Map();
    for (let index = 0; index < SAMPLES; index++) {
      const value = sample(random, schemas.in);
      for (const mutant of random.some(MUTANTS, MUTANTS, () => mutate(random, value))) {
        values.set(JSON.stringify(mutant), mutant);
      }
      values.set(JSON.stringify(value), value);
    }
    tried.push(...[...values.values()].map((value) => ({ tool, value, fits, loose })));
  }

  const claims = [];
  for (const [index, answer] of (await roundTrips(tried)).entries()) {
    const { tool, value, fits, loose } = tried[index];
    const takes = answer !== null;
    // serde refuses a number out of range, reads a struct from a list, and passes over keys that it
    // does not know. A type follows it in none of these, so a claim needs the schema's vote too.
    if (takes ? fits.exactly(value) : !loose && !fits.in(value)) {
      claims.push({ tool, side: "in", value, takes });
    }
    for (const output of answer ?? []) {
      claims.push(outputClaim(tool, output, true));
      const mutant = mutate(random, output);
      if (!loose && fits.out(output) && !fits.out(mutant))
        claims.push(outputClaim(tool, mutant, false));
    }
  }
  for (const side of ["in", "out"]) {
    for (const takes of [true, false]) {
      const { length } = claims.filter((it) => it.side === side && it.takes === takes);
      t.diagnostic(`${length} ${side}puts to ${takes ? "take" : "refuse"}`);
      assert.ok(length > 2 * RANDOM_TYPES, "the generator must give enough of each sort");
    }
  }
  await holdClaims(project, claims);
});
