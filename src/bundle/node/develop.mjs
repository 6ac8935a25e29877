// A view's development build, as a whole or as an update for a frame that runs an earlier one.

import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { hotBuild, outdatedModules } from "./hot.mjs";
import { hash, isOwnModule, load, relative } from "./project.mjs";
import { LIBRARIES, missingPackages } from "./refresh.mjs";
import { solid } from "./solid.mjs";
import { suffixes } from "./suffixes.mjs";
import { tailwind } from "./tailwind.mjs";

/**
 * @import { BuildOptions, Plugin } from "esbuild"
 * @import { Graph } from "./hot.mjs"
 * @typedef {object} Job
 * @property {BuildOptions} options
 * @property {string} entry The text of the production entry.
 * @property {string} view
 * @property {string} framework
 * @property {boolean} tailwind
 * @property {string} packages Changes when packages are installed.
 * @property {Manifest | null} manifest Of the frame to bring up to date.
 * @typedef {{ recipe: string, script: string, styles: string, sources: string[], graph?: Graph }} Manifest
 *   The page keeps it for its frame, so no state is lost with this process.
 * @typedef {{ name: string, code: string }} Script
 * @typedef {{ kind: "load", script: Script, styles: string, manifest: Manifest, missing: string[] }
 *   | { kind: "update", script?: Script, needs?: string[], styles: string, manifest: Manifest }
 *   | { kind: "unchanged" }} Build
 */

const stage = `${relative(path.dirname(fileURLToPath(import.meta.url)))}/`;

/**
 * @param {Job} job
 * @param {{ reusable: boolean }} answer
 * @returns {Promise<Build>}
 */
export async function develop(job, answer) {
  const { framework, view } = job;
  const subject = { framework, view, stage, texts: new Map() };
  const missing = missingPackages(framework);
  const isHot = framework in LIBRARIES && missing.length === 0;
  const recipe = hash(JSON.stringify([job.options, job.entry, job.packages, isHot]));
  const earlier = job.manifest?.recipe === recipe ? job.manifest : undefined;

  const outdated = earlier?.graph && outdatedModules(earlier.graph, subject);
  if (earlier && outdated) {
    const hot = hotBuild(subject, earlier.graph, outdated);
    const entry = `import "chapplin/base.css";
      import ${JSON.stringify(path.resolve(view))};
      chapplinHot.finish();`;
    const { script, styles, sources, inputs } = await build(job, answer, entry, [hot.plugin]);
    const { graph, needs } = hot.finish(inputs) ?? {};
    if (graph && needs) {
      const manifest = { ...earlier, styles: hash(styles), sources, graph };
      if (outdated.size > 0) return { kind: "update", script, needs, styles, manifest };
      return manifest.styles === earlier.styles
        ? { kind: "unchanged" }
        : { kind: "update", styles, manifest };
    }
  }

  const hot = isHot ? hotBuild(subject) : undefined;
  const entry = [
    framework === "preact" ? 'import "preact/debug";' : "",
    hot ? `import "chapplin/dev/${framework}";` : "",
    job.entry,
    hot ? "chapplinHot.finish();" : "",
  ];
  // Solid's own plugin still compiles the JSX that packages ship.
  const plugins = [...(hot ? [hot.plugin] : []), ...(framework === "solid" ? [solid(true)] : [])];
  const { script, styles, sources, inputs } = await build(job, answer, entry.join("\n"), plugins);
  const graph = hot?.finish(inputs)?.graph;
  const manifest = {
    recipe,
    script: script.name,
    styles: hash(styles),
    sources,
    ...(graph && { graph }),
  };
  if (hot || earlier?.script !== script.name)
    return { kind: "load", script, styles, manifest, missing };
  return manifest.styles === earlier.styles
    ? { kind: "unchanged" }
    : { kind: "update", styles, manifest };
}

/**
 * @param {Job} job
 * @param {{ reusable: boolean }} answer
 * @param {string} entry
 * @param {Plugin[]} plugins
 */
async function build(job, answer, entry, plugins) {
  /** @type {typeof import("esbuild")} */
  const esbuild = load("esbuild");
  const libraries = LIBRARIES[job.framework]?.packages ?? [];
  const tsconfig = JSON.parse(String(job.options.tsconfigRaw));
  tsconfig.compilerOptions.jsx = "react-jsxdev";
  const reads = { imported: new Set(), scanned: new Set() };

  /** @param {string[]} scanned The modules in which Tailwind looks for class names. */
  async function run(scanned) {
    const { outputFiles, metafile } = await esbuild.build({
      ...job.options,
      stdin: { contents: entry, resolveDir: process.cwd(), sourcefile: "chapplin-entry" },
      // Nothing is written. The folder makes the source map's paths those from the project.
      outfile: "chapplin-view.js",
      write: false,
      metafile: true,
      minify: false,
      sourcemap: "external",
      logLevel: "silent",
      jsxDev: true,
      tsconfigRaw: JSON.stringify(tsconfig),
      conditions: [...(job.framework === "solid" ? ["solid"] : []), "development", "module"],
      alias: { ...job.options.alias, ...Object.fromEntries(libraries.map((it) => [it, it])) },
      // The hot plugin notes each file before another plugin loads it.
      plugins: [...plugins, suffixes(), ...(job.tailwind ? [tailwind(scanned, reads)] : [])],
    });
    /** @param {string} ending */
    const text = (ending) => outputFiles.find((it) => it.path.endsWith(ending))?.text ?? "";
    const isSource = (/** @type {string} */ name) =>
      isOwnModule(name) && !name.startsWith(stage) && !/^(package|loaded|suffixed):/.test(name);
    const sources = Object.keys(metafile.inputs).filter(isSource).sort();
    const script = withSourceMap(text(".js"), text(".js.map"));
    return { script, styles: text(".css"), sources, inputs: metafile.inputs };
  }

  // Only a build tells which modules a view has, so Tailwind starts from those of the last one.
  const guess = (job.manifest?.sources ?? []).filter(existsSync);
  let result = await run(guess);
  if (job.tailwind && result.sources.join() !== guess.join()) result = await run(result.sources);
  if ([...reads.imported].map(relative).some(isOwnModule)) answer.reusable = false;
  return result;
}

/**
 * `sourceURL` gives an inline script a name in stack traces, by which `stack.mjs` finds its map.
 * @param {string} code
 * @param {string} map
 */
function withSourceMap(code, map) {
  const name = `chapplin-view-${hash(code + map)}.js`;
  const url = `data:application/json;base64,${Buffer.from(map).toString("base64")}`;
  return { name, code: `${code}\n//# sourceMappingURL=${url}\n//# sourceURL=${name}\n` };
}
