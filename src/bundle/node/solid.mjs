// Solid's JSX compiler as an esbuild plugin. Without it a view builds, but never updates.

import { failure, load, readText } from "./project.mjs";

/**
 * The last text of each file, and what it became.
 * @type {Map<string, { source: string, code: string }>}
 */
const compiled = new Map();

export const BABEL_OPTIONS = {
  babelrc: false,
  configFile: false,
  browserslistConfigFile: false,
  compact: false,
};

/**
 * @param {boolean} [withSourceMaps]
 * @returns {import("esbuild").Plugin}
 */
export function solid(withSourceMaps = false) {
  const babel = load("@babel/core");
  const preset = load("babel-preset-solid");

  /** @param {string} filename */
  function compile(filename) {
    const source = readText(filename);
    const earlier = compiled.get(filename);
    if (earlier?.source === source) return earlier.code;
    // Types are parsed but left for esbuild. Lines stay where they are, for its messages.
    const { code } = babel.transformSync(source, {
      filename,
      ...BABEL_OPTIONS,
      retainLines: true,
      sourceMaps: withSourceMaps && "inline",
      presets: [preset],
      parserOpts: { plugins: ["jsx", "typescript", "decorators"] },
    });
    compiled.set(filename, { source, code });
    return code;
  }

  return {
    name: "solid",
    setup(build) {
      build.onLoad({ filter: /\.[jt]sx$/ }, ({ path }) => {
        try {
          return { contents: compile(path), loader: "ts" };
        } catch (error) {
          return failure(error, path);
        }
      });
    },
  };
}
