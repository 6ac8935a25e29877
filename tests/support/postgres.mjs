// A real PostgreSQL, in a folder and on a port of its own.

import fs from "node:fs";
import path from "node:path";
import { exe, toolsFolder } from "./paths.mjs";
import { freePort } from "./ports.mjs";
import { run, start } from "./process.mjs";
import { scratchFolder } from "./project.mjs";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = 65534;

/** The folder of its programs: `POSTGRES_BIN`, else one on the `PATH`, else Debian's or conda-forge's. */
export function findPostgres() {
  const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN) : [];
  const folders = [
    process.env.POSTGRES_BIN,
    ...(process.env.PATH ?? "").split(path.delimiter),
    ...versions.map((version) => path.join(DEBIAN, version, "bin")),
    path.join(toolsFolder, "postgresql/bin"),
  ];
  const has = (folder) => (name) => fs.existsSync(path.join(folder, name + exe));
  return folders.find((folder) => folder && ["initdb", "postgres", "psql"].every(has(folder)));
}

/**
 * Starts a new cluster; call `stop` when done. `settings` are PostgreSQL's own, and `files` go in
 * its data folder.
 */
export async function startPostgres({ settings = {}, files = {} } = {}) {
  const programs = findPostgres();
  if (!programs) throw new Error("no PostgreSQL found: install it, or set POSTGRES_BIN");
  const program = (name) => path.join(programs, name + exe);
  const home = scratchFolder();
  const data = path.join(home, "data");
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const own = (file) => user.uid && fs.chownSync(file, user.uid, user.gid);
  const options = { ...user, cwd: home, env: { HOME: home } };
  own(home);
  const flags = ["--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"];
  await run(program("initdb"), [data, ...flags], options);
  for (const [name, text] of Object.entries(files)) {
    fs.writeFileSync(path.join(data, name), text, { mode: 0o600 });
    own(path.join(data, name));
  }

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", ...settings };
  const args = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const url = (database) => `postgres://test@127.0.0.1:${port}/${database}`;
  let server;
  let databases = 0;
  const postgres = {
    async start() {
      server = start(program("postgres"), ["-D", data, ...args], options);
      await server.printed(/ready to accept connections/);
    },
    /** Stops it as a crash would, so that the next start recovers from the log. */
    stop: () => server.stop("SIGQUIT"),
    /** Runs SQL in the database at `url`, and gives what it prints. */
    async sql(url, sql) {
      const args = ["--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, url];
      return (await run(program("psql"), args, options)).stdout.trim();
    },
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `test${++databases}`;
      await postgres.sql(url("postgres"), `CREATE DATABASE ${name}`);
      return url(name);
    },
  };
  await postgres.start();
  return postgres;
}
