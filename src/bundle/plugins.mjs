// Runs esbuild through its JavaScript API, for the two compilers that it needs a plugin for: Solid's
// and Tailwind's. It leaves the same files, and prints the same messages, as the command line.
//
// The working folder is the project, and the one argument is the path of a `Job`.

/// <reference types="node" />

import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/**
 * @import { BuildOptions, Metafile, PartialMessage, Plugin, PluginBuild } from "esbuild"
 * @typedef {{
 *   options: BuildOptions, entries: string[], metafile: string, solid: boolean, tailwind: boolean,
 * }} Job
 */

const DARK_VARIANT = "@custom-variant dark (&:where([data-theme=dark], [data-theme=dark] *));";

/** @type {Job} */
const job = JSON.parse(fs.readFileSync(process.argv[2] ?? "", "utf8"));
const requireFromProject = createRequire(path.resolve("package.json"));
/** @type {typeof import("esbuild")} */
const esbuild = load("esbuild");

const plugins = job.solid ? [solid()] : [];
const options = {
  ...job.options,
  ...(job.solid && { conditions: ["solid", "module"] }),
  metafile: /** @type {const} */ (true),
};

try {
  const inputs = job.tailwind ? await buildWithTailwind() : await build(job.entries, plugins);
  fs.writeFileSync(job.metafile, JSON.stringify({ inputs }));
} catch (error) {
  // esbuild has printed its own failures.
  if (!Object(error).errors) console.error(error);
  process.exitCode = 1;
}

/**
 * @param {string[]} entryPoints
 * @param {Plugin[]} plugins
 * @param {BuildOptions} [changes]
 */
async function build(entryPoints, plugins, changes) {
  const result = await esbuild.build({ ...options, ...changes, entryPoints, plugins });
  return result.metafile?.inputs ?? {};
}

/** A view gets the classes that its own modules use, so a first pass finds those modules. */
async function buildWithTailwind() {
  /** @type {Metafile["inputs"]} */
  const all = {};
  const loader = { ...options.loader, ".css": "empty", ".module.css": "empty" };
  const survey = { loader, write: false, minify: false, logLevel: "error" };
  const builds = job.entries.map(async (entry) => {
    const modules = await build([entry], plugins, /** @type {BuildOptions} */ (survey));
    const stage = path.dirname(entry);
    const own = Object.keys(modules).filter(
      (file) =>
        /\.[cm]?[jt]sx?$/.test(file) &&
        !file.split("/").includes("node_modules") &&
        !path.resolve(file).startsWith(stage),
    );
    /** @type {Set<string>} */
    const read = new Set();
    const inputs = await build([entry], [...plugins, tailwind(own, read)]);
    for (const file of read) {
      inputs[relative(entry)]?.imports.push({ path: relative(file), kind: "import-rule" });
    }
    Object.assign(all, inputs);
  });
  for (const outcome of await Promise.allSettled(builds)) {
    if (outcome.status === "rejected") throw outcome.reason;
  }
  return all;
}

/** @returns {Plugin} */
function solid() {
  const babel = load("@babel/core");
  const preset = load("babel-preset-solid");
  /** @type {Map<string, string>} */
  const compiled = new Map();

  /** @param {string} filename */
  function compile(filename) {
    // Types are parsed but left for esbuild. Lines stay where they are, for its messages.
    const { code } = babel.transformSync(readText(filename), {
      filename,
      babelrc: false,
      configFile: false,
      browserslistConfigFile: false,
      retainLines: true,
      compact: false,
      presets: [preset],
      parserOpts: { plugins: ["jsx", "typescript", "decorators"] },
    });
    compiled.set(filename, code);
    return code;
  }

  return {
    name: "solid",
    setup(build) {
      build.onLoad({ filter: /\.[jt]sx$/ }, ({ path: file }) => {
        try {
          return { contents: compiled.get(file) ?? compile(file), loader: "ts" };
        } catch (error) {
          return { errors: [message(error, file)] };
        }
      });
    },
  };
}

/**
 * @param {string[]} modules The files to look for class names in.
 * @param {Set<string>} read Receives the files that Tailwind reads, of which esbuild knows nothing.
 * @returns {Plugin}
 */
function tailwind(modules, read) {
  /** @type {typeof import("@tailwindcss/node")} */
  const { compile } = load("@tailwindcss/node");
  /** @type {typeof import("@tailwindcss/oxide")} */
  const { Scanner } = load("@tailwindcss/oxide");
  const own = find("tailwindcss", "/index.css");

  /** @param {string} css @param {string} file @param {PluginBuild} build */
  async function expand(css, file, build) {
    // In front, so that a definition of the project's own replaces it.
    const compiler = await compile(DARK_VARIANT + css, {
      base: path.dirname(file),
      shouldRewriteUrls: true,
      // An `@import` finds what it would without Tailwind, the `paths` of the tsconfig included.
      async customCssResolver(id, resolveDir) {
        if (id === "tailwindcss") return own;
        const found = await build.resolve(id, { kind: "import-rule", resolveDir });
        return found.path.endsWith(".css") && !found.external ? found.path : undefined;
      },
      onDependency: (dependency) => read.add(dependency),
    });
    const scanner = new Scanner({ sources: compiler.sources });
    const named = scanner.scan();
    for (const source of scanner.files) read.add(source);
    const texts = modules.map((module) => ({ content: readText(module), extension: "tsx" }));
    return compiler.build([...named, ...scanner.scanFiles(texts)]);
  }

  return {
    name: "tailwind",
    setup(build) {
      build.onLoad({ filter: /\.css$/ }, async ({ path: file }) => {
        const css = readText(file);
        const directive =
          /@(import\s+["']tailwindcss|(apply|config|plugin|reference|tailwind|theme|utility|variant)\b)/;
        if (!directive.test(css)) return undefined;
        try {
          const loader = file.endsWith(".module.css") ? "local-css" : "css";
          return { contents: await expand(css, file, build), loader };
        } catch (error) {
          return { errors: [message(error, file)] };
        }
      });
    },
  };
}

/**
 * A compiler's exception as a message of esbuild's.
 * @param {unknown} error
 * @param {string} file
 * @returns {PartialMessage}
 */
function message(error, file) {
  const { message = String(error), loc } = Object(error);
  const [text] = message.replace(`${file}: `, "").split("\n");
  const { line = 0, column = 0 } = loc ?? {};
  const lineText = readText(file).split("\n")[line - 1] ?? "";
  return {
    text: text.replace(/ \(\d+:\d+\):?$/, ""),
    location: { file, line, column: Buffer.byteLength(lineText.slice(0, column)), lineText },
  };
}

/** @param {string} name One of the project's packages. */
function load(name) {
  return requireFromProject(find(name));
}

/** @param {string} name */
function find(name, file = "") {
  try {
    return requireFromProject.resolve(name + file);
  } catch {
    console.error(
      `X [ERROR] the views need the npm package \`${name}\`, which is not installed\n\n` +
        `  run \`npm install\`, or \`npm install --save-dev ${name}\` if \`package.json\` does not list it`,
    );
    process.exit(1);
  }
}

/** @param {string} file */
function readText(file) {
  return fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
}

/** @param {string} file */
function relative(file) {
  return path.relative(".", file).replaceAll(path.sep, "/");
}
