// @ts-check
// What the rows need of a contender's project, and what the contenders share.

import fs from "node:fs";
import path from "node:path";
import { node22 } from "../../tests/support/tools.mjs";
import { workFolder, writeFiles } from "../support/files.mjs";
import { run } from "../support/process.mjs";

/**
 * Every project has the tools `add_0`, `add_1` and so on, each in a file with types of its own.
 * @typedef {import("../support/process.mjs").Command} Command
 * @typedef {object} Project
 * @property {string} root
 * @property {(extra: number) => void} editHandler Has `add_0` add `extra` to its sum.
 * @property {Command} build For production.
 * @property {(port: number) => Command} serve Runs what `build` made.
 * @typedef {Project & { dev: (port: number) => Command }} DevProject
 * @typedef {Pick<DevProject, "editHandler" | "dev">} EditedProject
 * @typedef {DevProject & { editView: (text: string) => void }} ViewProject
 * @typedef {Project & { debugBuild: Command, serveDebug: (port: number, target?: string) => Command }} RustProject
 */

/** A view's JSX, which logs the time of the frame that first shows it. @param {string} text */
export const viewMarkup = (text) =>
  `<h1 ref={(node) => { if (node) requestAnimationFrame(() => console.log("${text}", Date.now())); }}>${text}</h1>`;

/** The schemas and the handler, for both TypeScript peers. @param {number} index */
export const typescriptTool = (index, extra = 0) => `import { z } from "zod";

const count = z.number().int().min(0);
const input = { a: count.max(1000), b: count.max(1000), unit: z.string() };
const output = { sum: count, unit: z.string() };

async function add({ a, b, unit }) {
  const result = { sum: a + b + ${index + extra}, unit };
  return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result };
}
`;

/** The types, for both Rust contenders. */
export const RUST_TYPES = `#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(range(max = 1000))]
    a: u32,
    #[schemars(range(max = 1000))]
    b: u32,
    unit: String,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    sum: u32,
    unit: String,
}
`;

/**
 * Installs a peer's packages, unless they are there.
 * @param {string} name
 * @param {Record<string, string>} dependencies
 * @returns {Promise<{ folder: string, node: string }>}
 */
export async function install(name, dependencies) {
  const folder = path.join(workFolder, name);
  const node = await node22();
  const present = Object.entries(dependencies).every(([dependency, version]) => {
    const manifest = path.join(folder, "node_modules", dependency, "package.json");
    return (
      fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, "utf8")).version === version
    );
  });
  if (!present) {
    writeFiles(folder, { "package.json": JSON.stringify({ type: "module", dependencies }) });
    // The Vite plugins for React and Preact ask for different versions of Babel.
    const flags = ["--no-audit", "--no-fund", "--ignore-scripts", "--legacy-peer-deps"];
    const env = { PATH: path.dirname(node) + path.delimiter + process.env.PATH };
    await run({ argv: ["npm", "install", ...flags], cwd: folder, env });
  }
  return { folder, node };
}
