// @ts-check
// The same tools on rmcp's macros: stateless, with JSON replies and a new project's cargo profiles.
// Its own crate keeps cargo's default of codegen units, with which its edits are quicker.

import path from "node:path";
import {
  cargoTarget,
  filesFor,
  range,
  seedLockFile,
  workFolder,
  writeFiles,
} from "../support/files.mjs";
import { RUST_TYPES } from "./project.mjs";

/** @param {string} name */
const manifest = (name) => `[package]
name = "${name}"
version = "0.1.0"
edition = "2024"

[dependencies]
anyhow = "1"
axum = { version = "0.8", default-features = false, features = ["http1", "tokio"] }
rmcp = { version = "=3.16.0", features = ["transport-streamable-http-server"] }
schemars = "1"
serde = { version = "1", features = ["derive"] }
tokio = { version = "1", features = ["macros", "net", "rt-multi-thread"] }

[profile.dev]
debug = "line-tables-only"

[profile.dev.package."*"]
debug = false
codegen-units = 4

[profile.release]
codegen-units = 1
strip = true

[workspace]
`;

/** The router is built once: by default, the macros would build it for each request. @param {number[]} tools */
const main = (tools) => `${tools.map((index) => `mod add_${index};`).join("\n")}

use std::sync::Arc;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

#[derive(Clone)]
struct Server {
    router: Arc<ToolRouter<Self>>,
}

#[rmcp::tool_handler(router = self.router)]
impl rmcp::ServerHandler for Server {}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut router = ToolRouter::new();
${tools.map((index) => `    router.merge(Server::router_${index}());`).join("\n")}
    let server = Server { router: Arc::new(router) };
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    let port: u16 = std::env::var("PORT")?.parse()?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
`;

/** @param {number} index */
const tool = (index, extra = 0) => ({
  [`src/add_${index}.rs`]: `use rmcp::handler::server::wrapper::{Json, Parameters};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

${RUST_TYPES}
#[rmcp::tool_router(router = router_${index}, vis = "pub")]
impl crate::Server {
    #[rmcp::tool(description = "Add two amounts")]
    async fn add_${index}(&self, Parameters(Input { a, b, unit }): Parameters<Input>) -> Json<Output> {
        Json(Output { sum: a + b + ${index + extra}, unit })
    }
}
`,
});

/**
 * @param {number} tools
 * @returns {import("./project.mjs").RustProject}
 */
export function bare(tools) {
  const name = `bare-${tools}`;
  const root = path.join(workFolder, "rust", name);
  const sources = { "src/main.rs": main(range(tools)), ...filesFor(tools, tool) };
  writeFiles(root, { "Cargo.toml": manifest(name), ...sources });
  seedLockFile(root);
  /** @param {number} port @param {string} folder */
  const serve = (port, folder) => ({
    argv: [path.join(folder, name)],
    cwd: root,
    env: { PORT: `${port}` },
  });
  return {
    root,
    editHandler: (extra) => writeFiles(root, tool(0, extra)),
    build: { argv: ["cargo", "build", "--release"], cwd: root },
    debugBuild: { argv: ["cargo", "build"], cwd: root },
    serve: (port) => serve(port, path.join(cargoTarget, "release")),
    serveDebug: (port, target = cargoTarget) => serve(port, path.join(target, "debug")),
  };
}
