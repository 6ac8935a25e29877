// Tailwind's compiler as an esbuild plugin.

import path from "node:path";
import { failure, find, load, readText } from "./project.mjs";

const DARK_VARIANT = "@custom-variant dark (&:where([data-theme=dark], [data-theme=dark] *));";
const DIRECTIVE =
  /@(import\s+["']tailwindcss|(apply|config|plugin|reference|tailwind|theme|utility|variant)\b)/;

/**
 * @typedef {object} Reads What Tailwind reads, of which esbuild knows nothing.
 * @property {Set<string>} imported Stylesheets, and the modules of `@plugin` and `@config`.
 * @property {Set<string>} scanned The files of `@source`.
 */

/**
 * @param {string[]} modules The files to look for class names in.
 * @param {Reads} reads
 * @returns {import("esbuild").Plugin}
 */
export function tailwind(modules, reads) {
  /** @type {typeof import("@tailwindcss/node")} */
  const { compile } = load("@tailwindcss/node");
  /** @type {typeof import("@tailwindcss/oxide")} */
  const { Scanner } = load("@tailwindcss/oxide");
  const own = find("tailwindcss", "/index.css");

  /**
   * @param {string} css
   * @param {string} file
   * @param {import("esbuild").PluginBuild} build
   */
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
      onDependency: (dependency) => reads.imported.add(dependency),
    });
    const scanner = new Scanner({ sources: compiler.sources });
    const named = scanner.scan();
    for (const source of scanner.files) reads.scanned.add(source);
    const texts = modules.map((module) => ({ content: readText(module), extension: "tsx" }));
    return compiler.build([...named, ...scanner.scanFiles(texts)]);
  }

  return {
    name: "tailwind",
    setup(build) {
      build.onLoad({ filter: /\.css$/ }, async ({ path: file }) => {
        const css = readText(file);
        if (!DIRECTIVE.test(css)) return undefined;
        try {
          const loader = file.endsWith(".module.css") ? "local-css" : "css";
          return { contents: await expand(css, file, build), loader };
        } catch (error) {
          return failure(error, file);
        }
      });
    },
  };
}
