// Compiles Token.sol.

import { createHash } from "node:crypto";
import fs from "node:fs";

/** @typedef {{ severity: string, formattedMessage: string }} Diagnostic */

/** @param {string} file */
const read = (file) => fs.readFileSync(new URL(file, import.meta.url), "utf8");

/** The code that deploys the token. Compiling takes seconds, so the result is kept. */
export async function tokenBytecode() {
  const content = read("Token.sol");
  const hash = createHash("sha256").update(content).digest("hex");
  const kept = new URL(`node_modules/.token-${hash}`, import.meta.url);
  if (!fs.existsSync(kept)) {
    const partial = new URL(`${kept}.${process.pid}`);
    fs.writeFileSync(partial, await compile(content));
    fs.renameSync(partial, kept);
  }
  return /** @type {const} */ (`0x${fs.readFileSync(kept, "utf8")}`);
}

/**
 * @param {string} content
 * @returns {Promise<string>}
 */
async function compile(content) {
  const { default: solc } = await import("solc");
  const input = {
    language: "Solidity",
    sources: { "Token.sol": { content } },
    settings: {
      evmVersion: "cancun",
      outputSelection: { "Token.sol": { Token: ["evm.bytecode.object"] } },
    },
  };
  /** @param {string} file */
  const find = (file) => ({ contents: read(`node_modules/${file}`) });
  const output = JSON.parse(solc.compile(JSON.stringify(input), { import: find }));
  /** @type {Diagnostic[]} */
  const diagnostics = output.errors ?? [];
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(errors.map((it) => it.formattedMessage).join("\n"));
  return output.contracts["Token.sol"].Token.evm.bytecode.object;
}
