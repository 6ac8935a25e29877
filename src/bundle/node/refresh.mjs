// Compiles one of the project's modules for its framework's refresh library, and tells whether a
// new version of it can replace the old one without its importers running again.

import path from "node:path";
import { hash, isInstalled, load } from "./project.mjs";
import { BABEL_OPTIONS } from "./solid.mjs";

/**
 * @typedef {object} Compiled
 * @property {string} hash Of the source.
 * @property {string | undefined} code Nothing for a CommonJS module, which is left as it is.
 * @property {string | undefined} boundary Set if the module exports only components. An update
 *   stops at a module whose old and new versions have the same value here.
 * @typedef {any} Babel Babel's nodes and paths, whose types are not installed.
 */

/** @type {Record<string, { packages: string[], plugin: string, options: object }>} */
export const LIBRARIES = {
  preact: {
    packages: ["@prefresh/babel-plugin", "@prefresh/core", "@prefresh/utils"],
    plugin: "@prefresh/babel-plugin",
    options: { skipEnvCheck: true },
  },
  react: {
    packages: ["react-refresh"],
    plugin: "react-refresh/babel",
    options: { skipEnvCheck: true },
  },
  solid: {
    packages: ["solid-refresh"],
    plugin: "solid-refresh/babel",
    options: { bundler: "esm" },
  },
};

const COMPONENT_NAME = /^[A-Z]/;

/** @type {Map<string, Compiled>} */
const cache = new Map();

/**
 * What the project must install before edits keep state.
 * @param {string} framework
 */
export function missingPackages(framework) {
  const library = LIBRARIES[framework];
  return library ? ["@babel/core", ...library.packages].filter((it) => !isInstalled(it)) : [];
}

/**
 * @param {string} id The module's path from the project.
 * @param {string} source
 * @param {{ framework: string, view: string }} job
 * @returns {Compiled}
 */
export function compile(id, source, { framework, view }) {
  const key = `${framework} ${id === view} ${id}`;
  const earlier = cache.get(key);
  if (earlier?.hash === hash(source)) return earlier;

  const { plugin = "", options } = LIBRARIES[framework] ?? {};
  const facts = { id, isView: id === view, isModule: false, boundary: undefined };
  const hasJsx = !/\.[cm]?ts$/.test(id);
  const { code, map } = load("@babel/core").transformSync(source, {
    ...BABEL_OPTIONS,
    filename: path.resolve(id),
    sourceFileName: encodeURIComponent(path.basename(id)),
    sourceMaps: true,
    retainLines: true,
    plugins: [
      [inspect, { facts }],
      [load(plugin), options],
      ...(framework === "solid" ? [compareByContent] : []),
    ],
    presets: framework === "solid" && hasJsx ? [load("babel-preset-solid")] : [],
    parserOpts: { plugins: [...(hasJsx ? ["jsx"] : []), "typescript", "decorators"] },
  });
  const name = JSON.stringify(id);
  const footer = `
import * as chapplinSelf from ${JSON.stringify(`./${path.basename(id)}`)};
chapplinHot.modules.set(${name}, chapplinSelf);
function $RefreshReg$(type, key) { chapplinHot.refresh.register(type, ${name} + " " + key); }
function $RefreshSig$() { return chapplinHot.refresh.signature(); }
//# sourceMappingURL=data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString("base64")}`;
  const compiled = {
    hash: hash(source),
    code: facts.isModule ? code + footer : undefined,
    boundary: facts.boundary,
  };
  cache.set(key, compiled);
  return compiled;
}

/**
 * A Babel plugin that runs before the library's own.
 * @param {Babel} babel
 */
function inspect({ types: t, template }) {
  return {
    visitor: {
      /** @param {Babel} program @param {Babel} state */
      Program(program, { opts: { facts } }) {
        const body = program.get("body");
        /** @type {Babel[]} */
        const exports = body.filter((/** @type {Babel} */ it) => it.isExportDeclaration());
        facts.isModule = exports.length > 0 || !isCommonJs(program);
        const app = facts.isView ? prepareApp(program, t) : "";
        const names = exports
          .flatMap(exportedNames)
          .filter((it) => !(facts.isView && it === "app"));
        const accepts = names.every((name) => isComponent(program.scope.getBinding(name)));
        if (accepts && (facts.isView || names.length > 0)) facts.boundary = app;
      },
      /** solid-refresh speaks Vite's interface. @param {Babel} member @param {Babel} state */
      MemberExpression(member, { opts: { facts } }) {
        if (!member.matchesPattern("import.meta.hot") || member.node.loc) return;
        member.replaceWith(
          template.expression.ast`chapplinHot.context(${t.stringLiteral(facts.id)})`,
        );
      },
    },
  };
}

/**
 * A Babel plugin that runs after solid-refresh, which starts a component afresh if anything that it
 * reads is another object than before. That is true of all of its own module, and of data files,
 * which every update bundles again. So helper functions, constants and data are compared as text.
 * @param {Babel} babel
 */
function compareByContent({ types: t, template }) {
  /**
   * @param {string} name
   * @param {Babel} scope The module's.
   * @param {Map<string, Babel>} found What to compare for each name.
   */
  function add(name, scope, found) {
    if (found.has(name)) return;
    const { path: declaration, constant } = scope.getBinding(name) ?? {};
    const init = declaration?.isVariableDeclarator() ? declaration.get("init") : declaration;
    const isPlain = constant && init.node?.loc && (init.isFunction() || init.isPure(true));
    if (/\.(css|json)$/.test(declaration?.parent.source?.value)) {
      found.set(name, template.expression.ast`JSON.stringify(${t.identifier(name)})`);
    } else if (isPlain && !declaration.parentPath.isImportDeclaration()) {
      found.set(name, t.stringLiteral(init.getSource()));
      t.traverseFast(init.node, (/** @type {Babel} */ node) => {
        const isValue = scope
          .getBinding(node.name)
          ?.referencePaths.some(
            (/** @type {Babel} */ it) => it.node === node && !it.parentPath.isTSType(),
          );
        if (t.isIdentifier(node) && isValue) add(node.name, scope, found);
      });
    } else found.set(name, t.identifier(name));
  }
  return {
    visitor: {
      /** @param {Babel} program */
      Program(program) {
        t.traverseFast(program.node, (/** @type {Babel} */ node) => {
          if (node.key?.name !== "dependencies" || node.loc) return;
          const list = node.value.body;
          const found = new Map();
          for (const { key } of list.properties) add(key.name, program.scope, found);
          list.properties = [...found].map(([name, it]) =>
            t.objectProperty(t.identifier(name), it),
          );
        });
      },
    },
  };
}

/** @param {Babel} program */
function isCommonJs({ scope }) {
  return scope.hasGlobal("module") || scope.hasGlobal("exports");
}

/**
 * The local names of a statement's exported values. An empty one stands for a value that has none.
 * @param {Babel} statement
 * @returns {string[]}
 */
function exportedNames({ node }) {
  const { declaration, specifiers = [] } = node;
  if (node.exportKind === "type" || /^TS(Interface|TypeAlias)/.test(declaration?.type)) return [];
  if (node.source) return [""];
  if (declaration) {
    const declared = declaration.declarations ?? [declaration];
    return declared.map((/** @type {Babel} */ it) => it.id?.name ?? it.name ?? "");
  }
  const values = specifiers.filter((/** @type {Babel} */ it) => it.exportKind !== "type");
  return values.map((/** @type {Babel} */ it) => it.local.name);
}

/** @param {Babel} binding */
function isComponent(binding) {
  if (!binding || !COMPONENT_NAME.test(binding.identifier.name)) return false;
  const { node } = binding.path;
  if (node.type === "FunctionDeclaration" || /Function/.test(node.init?.type)) return true;
  const callee = node.init?.callee;
  return /^(memo|forwardRef)$/.test(callee?.name ?? callee?.property?.name);
}

/**
 * Gives an inline `ui` a name, since the libraries only know components that have one. Returns the
 * rest of the app's definition, which the frame has read once and for all, or nothing if its form
 * is not understood.
 * @param {Babel} program
 * @param {Babel} t
 */
function prepareApp(program, t) {
  const declarator = program.scope.getBinding("app")?.path;
  const value = declarator?.isVariableDeclarator() ? declarator.get("init") : undefined;
  const definition = value?.isCallExpression() ? value.get("arguments")[0] : value;
  if (!definition?.isObjectExpression()) return undefined;
  /** @type {Babel[]} */
  const members = definition.get("properties");
  const ui = members.find(({ node }) => node.key?.name === "ui");
  if (!ui) return undefined;
  const rest = members.filter((it) => it !== ui).map((it) => it.getSource());

  const { params, body, value: given = t.functionExpression(null, params, body) } = ui.node;
  if (t.isIdentifier(given)) {
    const binding = program.scope.getBinding(given.name);
    const isImported = binding?.kind === "module" && COMPONENT_NAME.test(given.name);
    const from = isImported ? binding.path.parent.source.value : "";
    return isImported || isComponent(binding) ? [given.name, from, ...rest].join() : undefined;
  }
  if (!t.isFunction(given)) return undefined;
  const name = t.identifier(program.scope.hasBinding("View") ? "ChapplinView" : "View");
  const declaration = t.variableDeclaration("const", [t.variableDeclarator(name, given)]);
  ui.replaceWith(t.objectProperty(t.identifier("ui"), t.cloneNode(name)));
  declarator.getStatementParent().insertBefore(declaration);
  program.scope.crawl();
  return [name.name, ...rest].join();
}
