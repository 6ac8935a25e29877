// A small project whose builds a test can count and hold back, and clients of both eras.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { startDev } from "../../support/dev.mjs";
import { BUILD_TIMEOUT, waitFor } from "../../support/process.mjs";
import { scaffold, scratchFolder } from "../../support/project.mjs";

/** The source of a tool that answers with the text of a Rust expression. */
export const tool = (name, body) => `use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("${name}", run).description("A test tool")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let _ = &cx;
    Ok({ ${body} }.to_string())
}
`;

/** The `Cargo.toml` of a library. */
export const manifest = (name, rest = "", version = 0) =>
  `[package]\nname = "${name}"\nversion = "0.1.${version}"\nedition = "2024"\n${rest}`;

export const view = (label, imports = "") => `import { defineApp } from "chapplin";
${imports}
export const app = defineApp({ ui: () => <p>${label}</p> });
`;

/** A scaffold with nothing but `tools/word.rs`, which answers "one", and `files`. */
export async function bareProject(name, files = {}) {
  const project = await scaffold(`${name} é`, { flags: ["--name", name] });
  for (const folder of ["tools", "resources", "prompts"]) project.remove(folder);
  // Without it a call would take the last good server whenever a busy machine builds slowly.
  project.write("chapplin.toml", 'ui = "preact"\n\n[dev]\nhold-seconds = 900\n');
  project.say = (word) => project.write("tools/word.rs", tool("word", `"${word}"`));
  project.say("one");
  for (const [file, text] of Object.entries(files)) project.write(file, text);
  return project;
}

/** Stands in front of cargo, to count the builds and to keep one from starting. */
export function watchedCargo() {
  const folder = scratchFolder();
  const [script, log, gate] = ["cargo-spy", "log", "gate"].map((name) => path.join(folder, name));
  const lines = [
    "#!/bin/sh",
    "unset CARGO",
    `echo "$1" >> '${log}'`,
    `while [ "$1" = build ] && [ -e '${gate}' ]; do sleep 0.02; done`,
    'exec cargo "$@"',
  ];
  fs.writeFileSync(script, lines.join("\n"), { mode: 0o755 });
  fs.writeFileSync(log, "");
  const runs = (command) => fs.readFileSync(log, "utf8").split(`${command}\n`).length - 1;
  return {
    env: { CARGO: script },
    runs,
    hold: () => fs.writeFileSync(gate, ""),
    release: () => fs.rmSync(gate, { force: true }),
  };
}

/** `dev` on a bare project, with cargo watched. */
export async function bareDev(name, files, args) {
  const project = await bareProject(name, files);
  const cargo = watchedCargo();
  const dev = await startDev(project, args, { env: cargo.env });
  return { project, cargo, dev };
}

/** Connects an official client of the era "2025" or "2026", and waits until it listens for notices. */
export async function connect(url, era, { headers, capabilities, uris = [], prompts } = {}) {
  const info = { name: "chapplin-tests", version: "1.0.0" };
  let listening = era !== "2025";
  const options = {
    requestInit: { headers },
    async fetch(resource, init) {
      const response = await fetch(resource, init);
      listening ||= init?.method === "GET";
      return response;
    },
  };
  const client =
    era === "2025"
      ? new Client(info, { capabilities })
      : new modern.Client(info, { capabilities, versionNegotiation: { mode: "auto" } });
  const Transport =
    era === "2025" ? StreamableHTTPClientTransport : modern.StreamableHTTPClientTransport;
  const notices = [];
  client.errors = [];
  client.onerror = (error) => client.errors.push(error);
  client.fallbackNotificationHandler = async (notice) => notices.push(notice);
  await client.connect(new Transport(new URL(url), options));
  if (era === "2025") {
    for (const uri of uris) await client.subscribeResource({ uri });
  } else {
    client.subscription = await client.listen({
      toolsListChanged: true,
      resourcesListChanged: true,
      promptsListChanged: prompts,
      resourceSubscriptions: uris,
    });
  }
  await waitFor("the client's stream", () => listening);

  /** The notices so far whose method ends in `name`. */
  client.heard = (name) => notices.filter((notice) => notice.method.endsWith(name));
  /** Calls a tool, and returns its text. */
  client.ask = async (name, options) => {
    const rest = [{ timeout: BUILD_TIMEOUT, ...options }];
    if (era === "2025") rest.unshift(undefined);
    const result = await client.callTool({ name, arguments: {} }, ...rest);
    if (result.isError) throw new Error(result.content[0].text);
    return result.content[0].text;
  };
  return client;
}

/** Calls a tool through `/api`, and returns its text, or the error. */
export async function execute(dev, name) {
  const response = await fetch(`${dev.url}/api/tools/${name}/execute`, { method: "POST" });
  const { result, error } = await response.json();
  return result?.content[0].text ?? error;
}

/** A request with any headers: `fetch` will not set `Host`. */
export function request(url, { method = "GET", headers, body } = {}) {
  return new Promise((resolve, reject) => {
    const sent = http.request(url, { method, headers }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text });
    });
    sent.on("error", reject).end(body);
  });
}

/** How often `pattern` is in what `dev` printed. */
export const times = (dev, pattern) => dev.stderr.split(pattern).length - 1;

function processes() {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,stat=,comm="], {
    encoding: "utf8",
  });
  return rows
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/\s+/))
    .map(([pid, parent, kilobytes, state, name]) => ({
      pid: Number(pid),
      parent: Number(parent),
      kilobytes: Number(kilobytes),
      zombie: state.startsWith("Z"),
      name: path.basename(name),
    }));
}

export function descendants(pid, all = processes()) {
  return all.filter((it) => it.parent === pid).flatMap((it) => [it, ...descendants(it.pid, all)]);
}

export const memoryOf = (pid) => processes().find((it) => it.pid === pid).kilobytes;

export function allGone(list) {
  const alive = () => processes().filter((it) => !it.zombie && list.some((p) => p.pid === it.pid));
  return waitFor(
    () => `the end of ${JSON.stringify(alive())}`,
    () => alive().length === 0,
  );
}
