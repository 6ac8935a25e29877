// Where the tests find the CLI, and where the projects that they make are built.

import path from "node:path";
import { fileURLToPath } from "node:url";

export const repository = path.resolve(fileURLToPath(import.meta.url), "../../..");
export const exe = process.platform === "win32" ? ".exe" : "";

export const repositoryTarget = path.resolve(repository, process.env.CARGO_TARGET_DIR ?? "target");

/** The CLI, as `cargo build` leaves it. */
export const cli = path.join(repositoryTarget, "debug", `chapplin${exe}`);

/** One target folder for the examples and every generated project, so dependencies build once. */
export const projectsTarget = path.join(repositoryTarget, "projects");

/** For programs that the tests download. */
export const toolsFolder = path.join(repositoryTarget, "tools");

/** The environment for every child. */
export const env = {
  ...process.env,
  CARGO_TARGET_DIR: projectsTarget,
  CHAPPLIN_CACHE: "off",
  NO_COLOR: "1",
};
