// Where nginx is.

import { existsSync } from "node:fs";
import path from "node:path";

/** `NGINX`, else the one on the `PATH`, else Debian's, which is not on an ordinary user's. */
export function findNginx() {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin"];
  const candidates = [process.env.NGINX, ...folders.map((folder) => path.join(folder, "nginx"))];
  return candidates.find((file) => file && existsSync(file));
}
