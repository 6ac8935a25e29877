// Vite's import suffixes as an esbuild plugin. `?raw` gives a file's text, `?url` and `?inline` its
// `data:` URL. The others get a warning, which `../log.rs` turns into an error by the edition.

import fs from "node:fs";
import { relative } from "./project.mjs";

const SUFFIX = /\?(raw|url|inline|worker|sharedworker|react|init)(&.*)?$/;
const CODE = /\.([cm]?[jt]sx?|css)$/;

const BLOCKED = "hosts block scripts, workers and stylesheets from `data:` and `blob:` URLs";
/** @type {Record<string, string>} */
const HELP = {
  url: `${BLOCKED}: import the file without the suffix`,
  inline: "`?raw` gives the file's text, and no suffix adds it to the view",
  worker: `${BLOCKED}: import the code and call it, or do the work in a tool`,
  react: "without the suffix it is a URL for `<img>`, and `?raw` gives its markup",
  init: "hosts block WebAssembly: do the work in a tool",
};

/** @returns {import("esbuild").Plugin} */
export function suffixes() {
  return {
    name: "suffixes",
    setup(build) {
      build.onResolve({ filter: SUFFIX }, async ({ path, kind, resolveDir }) => {
        const [, name = ""] = SUFFIX.exec(path) ?? [];
        const file = path.replace(SUFFIX, "");
        const isAsset = (name === "url" || name === "inline") && !CODE.test(file);
        if (name !== "raw" && !isAsset) {
          const text = `a view cannot import this file with \`?${name}\``;
          return {
            warnings: [{ text, notes: [{ text: HELP[name.replace("shared", "")] ?? "" }] }],
          };
        }
        const found = await build.resolve(file, { kind, resolveDir });
        // esbuild's own attempt then fails too, and names the import's location.
        if (found.errors.length > 0 || found.external) return undefined;
        return { path: relative(found.path), suffix: `?${name}`, namespace: "suffixed" };
      });
      build.onLoad({ filter: /^/, namespace: "suffixed" }, ({ path, suffix }) => ({
        contents: fs.readFileSync(path),
        loader: suffix === "?raw" ? "text" : "dataurl",
      }));
    },
  };
}
