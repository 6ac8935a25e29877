// Claims that a generated type takes or refuses a JSON value, and `tsc` as their judge.

import assert from "node:assert/strict";
import path from "node:path";
import { repository } from "../../support/paths.mjs";
import { attempt } from "../../support/process.mjs";

/** Reads the lines `// Type in+ JSON` of a Rust file: `in` or `out`, then `+` (takes) or `-` (refuses). */
export function writtenClaims(source) {
  return [...source.matchAll(/^\/\/ (\w+) (in|out)([+-]) (.+?)\r?$/gm)].map(
    ([, type, side, sign, json]) => ({
      type,
      side,
      takes: sign === "+",
      value: JSON.parse(json),
    }),
  );
}

/** Each claim is `{ tool, side, value, takes }`. */
export async function holdClaims(project, claims) {
  const line = ({ tool, side, value }, index) =>
    `const v${index}: Tools["${tool}"]["${side}put"] = ${JSON.stringify(value)};`;
  const header = 'import type { Tools } from "chapplin:tools";';
  project.write("claims.ts", [header, ...claims.map(line)].join("\n"));
  const errors = await typeErrors(project, "claims.ts");

  const refused = new Map();
  for (const error of errors) {
    const place = error.match(/^claims\.ts\((\d+),/);
    assert.ok(place, `the generated types must compile:\n${error}`);
    refused.set(Number(place[1]) - 2, error);
  }
  const wrong = claims.flatMap((claim, index) =>
    claim.takes === refused.has(index) ? [[claim, refused.get(index)]] : [],
  );
  const describe = ([{ tool, side, takes, value }, error]) =>
    `the ${side}put of ${tool} must ${takes ? "take" : "refuse"} ${JSON.stringify(value)}\n${error?.split("\n").at(-1) ?? ""}`;
  if (wrong.length > 0) {
    const types = project.read(`.chapplin/types/tools/${wrong[0][0].tool}.rs.d.ts`);
    assert.fail(
      `${wrong.length} of ${claims.length} claims fail:\n${wrong.slice(0, 10).map(describe).join("\n")}\n${types}`,
    );
  }
}

/** What `tsc` at its strictest says of the generated types and one more file. */
export async function typeErrors(project, file) {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    skipLibCheck: false,
    noEmit: true,
    module: "preserve",
    lib: ["es2022"],
    types: [],
  };
  project.write(
    "claims.json",
    JSON.stringify({ compilerOptions, include: [file, ".chapplin/types/**/*"] }),
  );
  const tsc = path.join(repository, "node_modules/typescript/bin/tsc");
  const { code, stdout, stderr } = await attempt(
    process.execPath,
    [tsc, "-p", "claims.json", "--pretty", "false"],
    { cwd: project.root },
  );
  const errors = stdout.split(/\n(?=\S)/).filter((it) => it.trim());
  assert.equal(code === 0, errors.length === 0, stderr);
  return errors;
}
