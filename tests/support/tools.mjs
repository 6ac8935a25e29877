// Programs that the tests need and the product does not. Each is installed once, under `target/tools`.

import fs from "node:fs";
import path from "node:path";
import { exe, toolsFolder } from "./paths.mjs";
import { attempt, run } from "./process.mjs";

const CONFORMANCE = "0.2.0-alpha.12";
const PYTHON_CLIENT = "2.4.1";

/** Fills a folder, unless an earlier run got to the end of that. */
async function installed(name, install) {
  const folder = path.join(toolsFolder, name);
  const done = path.join(folder, ".installed");
  if (!fs.existsSync(done)) {
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(toolsFolder, { recursive: true });
    await install(folder);
    fs.writeFileSync(done, "");
  }
  return folder;
}

function npmInstall(folder, spec) {
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, "package.json"), "{}\n");
  return run("npm", ["install", "--no-audit", "--no-fund", spec], { cwd: folder });
}

async function works(command) {
  return (await attempt(command, ["--version"]).catch(() => ({}))).code === 0;
}

function fromCondaForge(name, spec) {
  const create = ["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"];
  return installed(name, (folder) => run("micromamba", [...create, "--prefix", folder, spec]));
}

/** The linter of GitHub workflows: the one on the `PATH`, else conda-forge's. */
export async function actionlint() {
  if (await works("actionlint")) return "actionlint";
  if (!(await works("micromamba"))) {
    throw new Error("no actionlint found: install it, or micromamba to fetch it with");
  }
  return path.join(await fromCondaForge("actionlint", "actionlint"), "bin", `actionlint${exe}`);
}

/** Node 22 or newer: the running one, else conda-forge's, else npm's. */
export async function node22() {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  if (await works("micromamba")) {
    const folder = await fromCondaForge("node-22-conda", "nodejs=22");
    return path.join(folder, exe ? "node.exe" : "bin/node");
  }
  const folder = await installed("node-22-npm", (folder) => npmInstall(folder, "node@22"));
  return path.join(folder, "node_modules/node/bin", `node${exe}`);
}

/** The script of the official conformance runner. Run it with `node22()`. */
export async function conformanceRunner() {
  const name = "@modelcontextprotocol/conformance";
  const folder = await installed(`conformance-${CONFORMANCE}`, (folder) =>
    npmInstall(folder, `${name}@${CONFORMANCE}`),
  );
  return path.join(folder, "node_modules", name, "dist/index.js");
}

/** A Python that has the official MCP client. */
export async function pythonWithMcp() {
  const python = (folder) => path.join(folder, exe ? "Scripts/python.exe" : "bin/python");
  const folder = await installed(`python-mcp-${PYTHON_CLIENT}`, async (folder) => {
    const system = process.env.PYTHON ?? "python3";
    if (!(await works(system))) {
      throw new Error(
        `no ${system} found: install Python 3.10 or newer, or set PYTHON to its path`,
      );
    }
    await run(system, ["-m", "venv", folder]);
    await run(python(folder), ["-m", "pip", "install", "--quiet", `mcp==${PYTHON_CLIENT}`]);
  });
  return python(folder);
}
