// Where nginx is.

import { existsSync } from "node:fs";
import path from "node:path";
import { toolsFolder } from "./paths.mjs";

/** Debian's, which is not on an ordinary user's `PATH`, and conda-forge's. */
const INSTALLED = [
  "/usr/sbin",
  ...["bin", "sbin"].map((it) => path.join(toolsFolder, "nginx", it)),
];

/** `NGINX`, else the one on the `PATH`, else one that `npm test` installed. */
export function findNginx() {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...INSTALLED];
  const candidates = [process.env.NGINX, ...folders.map((folder) => path.join(folder, "nginx"))];
  return candidates.find((file) => file && existsSync(file));
}
