// `pack`: each format under the tools that read it, and the server started from inside it.

import assert from "node:assert/strict";
import { createHash, X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ERA_2026 } from "../../support/eras.mjs";
import { run, start } from "../../support/process.mjs";
import { scaffold, scratchFolder } from "../../support/project.mjs";
import { imageTools, mcpbCli } from "../../support/tools.mjs";
import { chapplin } from "./support.mjs";

const NAME = "Packed_app";
const DEBUG = ["--", "--profile", "dev", "--config", `profile.dev.package.${NAME}.strip=true`];
const SETTINGS = `
[pack]
title = "Packed"
icon = "icon.png"
url = "https://mcp.example.test/mcp"
privacy-policy = "https://example.test/privacy"
env.API_TOKEN = { description = "Your token", secret = true }
env.REGION = { description = "Where", default = "eu" }
`;
const ONE_PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const project = await scaffold("packed", { flags: ["--name", NAME] });
const pack = (...args) => project.chapplin("pack", ...args, ...DEBUG);
const dist = (file) => project.path(`dist/${file}`);
const json = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

/** Unpacks and validates the bundle with the official tool. */
async function unpacked() {
  const [folder, mcpb] = [path.join(scratchFolder(), "un packed"), await mcpbCli()];
  const options = { env: { HOME: scratchFolder() } };
  await run(process.execPath, [mcpb, "unpack", dist(`${NAME}.mcpb`), folder], options);
  await run(process.execPath, [mcpb, "validate", path.join(folder, "manifest.json")], options);
  return { folder, manifest: json(path.join(folder, "manifest.json")) };
}

async function assertServes(client) {
  const { structuredContent } = await client.callTool({
    name: "greet",
    arguments: { name: "Ada" },
  });
  assert.deepEqual(structuredContent, { message: "Hello, Ada!" });
  const { contents } = await client.readResource({ uri: "ui://make_palette/app.html" });
  assert.match(contents[0].text, /<script/);
}

test("a new project's bundle is valid, and runs once unpacked", async (t) => {
  await pack("mcpb");
  const { folder, manifest } = await unpacked();
  const { command, args } = manifest.server.mcp_config;
  const client = new Client({ name: "test", version: "0" });
  t.after(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command: command.replace(/\$\{__dirname\}/, folder),
      args,
      stderr: "ignore",
    }),
  );
  await assertServes(client);
  assert.deepEqual(manifest.tools[0], { name: "greet", description: "Greet someone by name" });
});

test("a new project's registry entry says what it lacks", async () => {
  assert.match((await pack("registry")).stderr, /is a placeholder.*how to get or reach/s);
  assert.equal(json(dist("server.json")).name, "com.example/packed-app");
});

test("the settings reach the bundle and the registry's entry, which has the bundle's hash", async () => {
  const about = 'description = "Says \\"hi\\""\nrepository = "https://github.com/owner/repo.git"';
  project.edit("Cargo.toml", "publish = false", `${about}\nauthors = ["Team <team@example.test>"]`);
  project.write("chapplin.toml", project.read("chapplin.toml") + SETTINGS);
  project.write("icon.png", Buffer.from(ONE_PIXEL, "base64"));
  await pack("registry");
  const { manifest } = await unpacked();
  assert.deepEqual(manifest.author, { name: "Team", email: "team@example.test" });
  const { API_TOKEN, REGION } = manifest.user_config;
  assert.deepEqual([API_TOKEN.required, API_TOKEN.sensitive, REGION.default], [true, true, "eu"]);
  assert.match(manifest.server.mcp_config.env.REGION, /^\$\{user_config\.REGION\}$/);

  const bundle = fs.readFileSync(dist(`${NAME}.mcpb`));
  assert.deepEqual(json(dist("server.json")), {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: "io.github.owner/packed-app",
    title: "Packed",
    description: 'Says "hi"',
    version: "0.1.0",
    repository: { url: "https://github.com/owner/repo", source: "github" },
    packages: [
      {
        registryType: "mcpb",
        identifier: `https://github.com/owner/repo/releases/download/v0.1.0/${NAME}.mcpb`,
        version: "0.1.0",
        fileSha256: createHash("sha256").update(bundle).digest("hex"),
        transport: { type: "stdio" },
        environmentVariables: [
          { name: "API_TOKEN", description: "Your token", isRequired: true, isSecret: true },
          {
            name: "REGION",
            description: "Where",
            isRequired: false,
            default: "eu",
            isSecret: false,
          },
        ],
      },
    ],
    remotes: [{ type: "streamable-http", url: "https://mcp.example.test/mcp" }],
  });
  await pack("mcpb");
  assert.ok(bundle.equals(fs.readFileSync(dist(`${NAME}.mcpb`))));
  await pack("registry", "--remote-only");
  assert.equal(json(dist("server.json")).packages, undefined);
});

test("the image has all that the server needs, and runs it as a user that is not root", async (t) => {
  await Promise.all([imageTools(), pack("image")]);
  const [archive, folder] = [dist(`${NAME}.oci.tar`), scratchFolder()];
  // This is a debug build, and a release build is smaller.
  assert.ok(fs.statSync(archive).size < 15e6);
  const options = { cwd: folder, env: { HOME: folder } };
  const skopeo = (...args) => run("skopeo", ["--insecure-policy", ...args], options);
  await skopeo("copy", `oci-archive:${archive}`, "oci:layout:latest");
  await skopeo("inspect", `docker-archive:${archive}`);
  const isRoot = process.getuid() === 0;
  const rootless = isRoot ? [] : ["--rootless"];
  await run("umoci", ["unpack", ...rootless, "--image", "layout:latest", "bundle"], options);

  const { args, env, cwd, user } = json(path.join(folder, "bundle/config.json")).process;
  const variables = Object.fromEntries(env.map((it) => it.split("=")));
  assert.deepEqual([user.uid, variables.CHAPPLIN_HOST], [65532, "0.0.0.0"]);
  assert.equal(variables.CHAPPLIN_ALLOW_HOST, "mcp.example.test");
  const root = path.join(folder, "bundle/rootfs");
  const roots = fs.readFileSync(root + variables.SSL_CERT_FILE, "utf8").split(/(?=-----BEGIN)/);
  assert.ok(roots.length > 100 && roots.every((pem) => new X509Certificate(pem).ca));

  const who = isRoot ? [`--setuid=${user.uid}`, `--setgid=${user.gid}`] : ["--map-current-user"];
  const inside = [...who, `--root=${root}`, `--wd=${cwd}`, ...args];
  const unshare = (await run("sh", ["-c", "command -v unshare"])).stdout.trim();
  const server = start("env", ["-i", ...env, "PORT=0", unshare, ...inside, "--host=127.0.0.1"]);
  t.after(() => server.stop("SIGKILL"));
  const [, url] = await server.printed(/listening on (http:[^\s"]+)/);
  await assertServes(await ERA_2026.connect(t, url));
  assert.equal(await server.stop(), 0);
});

test("a setting that a format would refuse is refused before the build", async () => {
  const refusal = async (format) => {
    const { code, stderr } = await chapplin(["pack", format], { cwd: project.root });
    assert.equal(code, 1);
    assert.doesNotMatch(stderr, /Compiling/);
    return stderr;
  };
  project.write("icon.png", "<svg/>");
  assert.match(await refusal("mcpb"), /is not a PNG/);
  project.edit("Cargo.toml", "Says", "x".repeat(100));
  assert.match(await refusal("registry"), /`description` has 105 characters/);
  project.edit("chapplin.toml", "https://mcp.", "mcp.");
  assert.match(await refusal("image"), /chapplin.toml:\d+.*starts with `https:\/\/`/s);
  project.edit("chapplin.toml", "title =", "titel =");
  assert.match(await refusal("image"), /did you mean `title`/);
});
