// Hot updates for esbuild, which has none of its own.
//
// A frame's first script records each of the project's modules, and each package that they import,
// in `chapplinHot.modules` (`client/dev/hot.ts`). An update is a bundle of the same view in which
// every package and unchanged module is a stub that reads from there. A stub still imports what
// leads to stylesheets, so each update has all of the view's styles, in their order.

import fs from "node:fs";
import path from "node:path";
import { failure, hash, readText, relative } from "./project.mjs";
import { compile } from "./refresh.mjs";

/**
 * @import { Metafile, Plugin } from "esbuild"
 * @typedef {object} Graph What a frame has loaded. Files go by their paths from the project.
 * @property {Record<string, Module>} modules The project's ES modules.
 * @property {Record<string, string[]>} packages The stylesheets of each, by its import specifier.
 * @property {Record<string, string>} files The hashes of the project's other files.
 * @typedef {{ hash: string, boundary: string | undefined, imports: string[] }} Module
 *   `imports` has modules, files and stylesheets, also those behind a package or a CommonJS module.
 * @typedef {{ framework: string, view: string, stage: string, texts: Map<string, string> }} Subject
 *   `texts` starts empty for each job.
 */

/** esbuild imports CommonJS as Node does only from an ES module by name, as the project's are. */
const AS_MODULE = ".mjs";
const RAW = "?raw";

/**
 * The modules that must run again, or nothing if that would reach past the view's own module.
 * @param {Graph} graph
 * @param {Subject} subject
 */
export function outdatedModules({ modules, files }, subject) {
  /** @type {Set<string>} */
  const outdated = new Set();
  /** @param {string} id */
  const addImporters = (id) => {
    for (const [importer, { imports }] of Object.entries(modules)) {
      if (imports.includes(id)) outdated.add(importer);
    }
  };
  for (const [id, known] of Object.entries(files)) if (hashOf(id) !== known) addImporters(id);
  for (const [id, module] of Object.entries(modules)) {
    if (!fs.existsSync(id)) addImporters(id);
    else if (hash(textOf(id, subject)) !== module.hash) outdated.add(id);
  }
  // The loop also visits what it adds.
  for (const id of outdated) {
    const boundary = modules[id]?.boundary;
    if (boundary !== undefined && boundary === boundaryOf(id, subject)) continue;
    if (id === subject.view) return undefined;
    addImporters(id);
  }
  return outdated;
}

/**
 * @param {Subject} subject
 * @param {Graph} [loaded] Without it, the build is a frame's first script.
 * @param {Set<string>} [outdated]
 */
export function hotBuild(subject, loaded, outdated = new Set()) {
  /** @type {Map<string, Omit<Module, "imports">>} */
  const compiled = new Map();
  /** The stubs' modules. @type {Map<string, Module>} */
  const kept = new Map();
  /**
   * Each file's hash from before esbuild reads it, so that a later save is never taken as seen.
   * @type {Map<string, string>}
   */
  const read = new Map();
  /** @param {string} id */
  const isOwn = (id) => !id.split("/").includes("node_modules") && !id.startsWith(subject.stage);

  /** @type {Plugin} */
  const plugin = {
    name: "hot",
    setup(build) {
      build.onLoad({ filter: /^/ }, ({ path: file, namespace, suffix }) => {
        const id = fileId(relative(file), suffix);
        if (/^(file|suffixed)$/.test(namespace) && isOwn(id) && !read.has(id))
          read.set(id, hashOf(id));
        return undefined;
      });

      build.onResolve({ filter: /^chapplin-loaded:/ }, (args) => ({
        path: args.path.slice("chapplin-loaded:".length),
        namespace: "loaded",
      }));
      build.onLoad({ filter: /^/, namespace: "loaded" }, ({ path: id }) => ({
        contents: `module.exports = chapplinHot.modules.get(${JSON.stringify(id)}) ?? {};`,
      }));

      build.onResolve({ filter: /^[^./]/, namespace: "file" }, async (args) => {
        const { path: specifier, importer, kind, resolveDir } = args;
        if (args.pluginData === plugin || !compiled.has(relative(importer))) return undefined;
        if (kind === "require-call" || path.isAbsolute(specifier)) return undefined;
        if (!loaded?.packages[specifier]) {
          const found = await build.resolve(specifier, { kind, resolveDir, pluginData: plugin });
          const isScript = found.namespace === "file" && /\.[cm]?[jt]sx?$/.test(found.path);
          if (!isScript || isOwn(relative(found.path))) return undefined;
        }
        return { path: specifier + AS_MODULE, namespace: "package", pluginData: resolveDir };
      });
      build.onLoad({ filter: /^/, namespace: "package" }, (args) => {
        const specifier = args.path.slice(0, -AS_MODULE.length);
        const contents = loaded ? stub(specifier, loaded.packages[specifier]) : record(specifier);
        return { contents, resolveDir: args.pluginData };
      });

      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: "file" }, ({ path: file }) => {
        const id = relative(file);
        if (!isOwn(id)) return undefined;
        const known = loaded?.modules[id];
        if (known && !outdated.has(id)) {
          kept.set(id, known);
          const imports = known.imports.filter((it) => loaded.modules[it] || it.endsWith(".css"));
          return { contents: stub(id, imports), loader: "js" };
        }
        try {
          const { code, ...module } = compile(id, textOf(id, subject), subject);
          if (code === undefined) return undefined;
          compiled.set(id, module);
          return { contents: code, loader: /\.[cm]?ts$/.test(id) ? "ts" : "tsx" };
        } catch (error) {
          return failure(error, file);
        }
      });
    },
  };

  /**
   * The frame's graph once it has run this build, and what it must have run before. Nothing, if
   * the build imports a package that the frame does not have.
   * @param {Metafile["inputs"]} inputs
   */
  function finish(inputs) {
    /** @type {Graph} */
    const graph = {
      modules: Object.fromEntries(kept),
      packages: { ...loaded?.packages },
      files: {},
    };
    /** @param {string} name @param {Set<string>} [seen] @returns {string[]} */
    const importsOf = (name, seen = new Set()) =>
      (inputs[name]?.imports ?? []).flatMap(({ path: next, external }) => {
        if (external || seen.has(next) || next === name) return [];
        seen.add(next);
        if (compiled.has(next) || kept.has(next) || next.endsWith(".css")) return [next];
        const file = next.replace(/^suffixed:|[?#].*$| with \{.*$/g, "");
        const id = fileId(file, next);
        return [...(read.has(id) ? [id] : []), ...importsOf(next, seen)];
      });
    const needs = new Set([...outdated].filter((id) => compiled.has(id)));
    for (const [id, module] of compiled) {
      graph.modules[id] = { ...module, imports: importsOf(id) };
      for (const { path: name } of inputs[id]?.imports ?? []) {
        if (kept.has(name)) needs.add(name);
        if (!name.startsWith("package:")) continue;
        const specifier = name.slice("package:".length, -AS_MODULE.length);
        if (loaded && !loaded.packages[specifier]) return undefined;
        needs.add(specifier);
        graph.packages[specifier] ??= importsOf(name).filter((it) => it.endsWith(".css"));
      }
    }
    // A module that is kept has the file as it was when that module ran.
    const inKept = new Set([...kept.values()].flatMap(({ imports }) => imports));
    for (const id of Object.values(graph.modules).flatMap(({ imports }) => imports)) {
      const isPlainCss = id.endsWith(".css") && !id.endsWith(".module.css");
      if (graph.modules[id] || isPlainCss || !isOwn(id)) continue;
      graph.files[id] = (inKept.has(id) ? loaded?.files[id] : read.get(id)) ?? "";
    }
    return { graph, needs: [...needs] };
  }

  return { plugin, finish };
}

/** @param {string} specifier */
function record(specifier) {
  const name = JSON.stringify(specifier);
  return `import * as all from ${name};
    chapplinHot.modules.set(${name}, all);
    export * from ${name};
    export default all.default;`;
}

/**
 * @param {string} id
 * @param {string[]} [imports]
 */
function stub(id, imports = []) {
  return `export * from ${JSON.stringify(`chapplin-loaded:${id}`)};
    ${imports.map((file) => `import ${JSON.stringify(path.resolve(file))};`).join("\n")}
    export default chapplinHot.modules.get(${JSON.stringify(id)})?.default;`;
}

/**
 * A job reads a module once, so that it builds the text by which it chose between an update and a load.
 * @param {string} id
 * @param {Subject} subject
 */
function textOf(id, { texts }) {
  const text = texts.get(id) ?? readText(id);
  texts.set(id, text);
  return text;
}

/**
 * A module that does not compile counts as changed in its exports. The build then reports it.
 * @param {string} id
 * @param {Subject} subject
 */
function boundaryOf(id, subject) {
  try {
    return compile(id, textOf(id, subject), subject).boundary;
  } catch {
    return undefined;
  }
}

/**
 * A file's text goes by a name of its own, so that a stylesheet's is not taken for a stylesheet.
 * @param {string} file
 * @param {string} importedAs
 */
function fileId(file, importedAs) {
  return importedAs.endsWith(RAW) ? file + RAW : file;
}

/** @param {string} id */
function hashOf(id) {
  const file = id.endsWith(RAW) ? id.slice(0, -RAW.length) : id;
  return fs.existsSync(file) ? hash(fs.readFileSync(file)) : "";
}
