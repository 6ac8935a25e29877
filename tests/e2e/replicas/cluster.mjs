// Three replicas behind nginx, set up as `docs/deploying.md` says.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { findNginx } from "../../support/nginx.mjs";
import { repository } from "../../support/paths.mjs";
import { freePort } from "../../support/ports.mjs";
import { start, waitFor } from "../../support/process.mjs";
import { projectAt, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";

const manual = fs.readFileSync(path.join(repository, "docs/deploying.md"), "utf8");
const [, SITE] = manual.match(/```nginx\r?\n(.*?)```/s);
const TEMPORARY = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** With `sticky`, the line that the manual leaves as a comment is in force. */
export async function startCluster(t, binary, options = {}) {
  const { sticky, secret = () => "s".repeat(32) } = options;
  const launch = (index, port) => {
    const env = { CHAPPLIN_SECRET: secret(index), ...options.env };
    return startServer(t, binary, ["--port", port], { env });
  };
  const replicas = await Promise.all([0, 1, 2].map((index) => launch(index, 0)));
  const ports = replicas.map(({ url }) => new URL(url).port);
  const port = await freePort();

  const prefix = projectAt(scratchFolder());
  prefix.write(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       ${TEMPORARY.map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
       log_format short '$status|$http_mcp_name|$upstream_addr';
       access_log access.log short;
       include site.conf;
     }`,
  );
  prefix.write("site.conf", SITE);
  prefix.edit("site.conf", "listen 8080;", `listen 127.0.0.1:${port};`);
  for (const [index, port] of ports.entries()) {
    prefix.edit("site.conf", `:300${index + 1} `, `:${port} `);
  }
  if (sticky) prefix.edit("site.conf", "# hash", "hash");

  const program = findNginx();
  assert.ok(program, "no nginx found: install it, or set NGINX to its path");
  const nginx = start(program, ["-p", prefix.root, "-c", "nginx.conf", "-e", "stderr"]);
  t.after(() => nginx.stop());
  await waitFor("nginx", () => {
    assert.ok(!nginx.ended, nginx.stderr);
    // It writes this file once it listens.
    return fs.existsSync(prefix.path("nginx.pid"));
  });

  return {
    url: `http://127.0.0.1:${port}/mcp`,
    nginx,
    replicas,
    /** nginx's log. `replica` is the index of the one that answered, after `tries` in all. */
    requests() {
      const lines = prefix.read("access.log").split("\n").slice(0, -1);
      return lines.map((line) => {
        const [status, name, tried] = line.split("|");
        const replica = ports.indexOf(tried.split(":").at(-1));
        return { status: Number(status), name, replica, tries: tried.split(",").length };
      });
    },
    /** Stops a replica as a process manager does, awaits `meanwhile`, and starts it again. */
    async restart(index, meanwhile) {
      assert.equal(await replicas[index].stop("SIGTERM"), 0);
      await meanwhile?.();
      replicas[index] = await launch(index, ports[index]);
    },
    /** Kills a replica with no warning, and starts it again. */
    async crash(index) {
      await replicas[index].stop("SIGKILL");
      replicas[index] = await launch(index, ports[index]);
    },
  };
}
