//! The runtime that a chapplin server links.
//!
//! A server is a set of definitions, each made from a plain `async fn`:
//!
//! ```no_run
//! use chapplin::prelude::*;
//!
//! #[derive(Deserialize, JsonSchema)]
//! struct Input {
//!     /// Who to greet.
//!     name: String,
//! }
//!
//! async fn greet(input: Input, _cx: Ctx) -> Result<String> {
//!     Ok(format!("Hello, {}!", input.name))
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), chapplin::ServerError> {
//!     let tool = define_tool("greet", greet).description("Say hello");
//!     chapplin::Server::new("hello", "1.0.0").tool(tool).run().await
//! }
//! ```
//!
//! In a project, `chapplin gen` finds the definitions and writes the calls that register them.

#![warn(missing_docs)]

#[cfg(feature = "api")]
pub mod api;
mod auth;
mod budget;
mod call;
mod content;
mod define;
mod engine;
mod error;
mod handle;
#[cfg(any(feature = "api", feature = "proxy"))]
mod http_client;
mod left_out;
mod observe;
mod options;
mod panic;
pub mod pipeline;
mod policy;
#[cfg(feature = "proxy")]
mod proxy;
mod schema;
mod serve;
mod server;
mod spawn;
mod state;
#[cfg(not(without = "store"))]
pub mod store;
pub mod testing;

pub use axum;
pub use rmcp;
pub use tracing;
pub use tracing_subscriber;

#[cfg(not(without = "api_keys"))]
pub use auth::ApiKeys;
#[cfg(feature = "oauth")]
pub use auth::{Algorithm, OAuth, ProviderToken, SignIn};
pub use auth::{Credentials, Deployment, Identity, Refusal, Verifier};
pub use call::{Answer, Ctx, LogLevel, Root};
#[cfg(not(without = "questions"))]
pub use call::{Sampled, Sampling};
pub use content::{Content, Contents, Icon, PromptMessage, ResourceLink};
pub use define::{
    App, DisplayMode, Partial, Permission, Prompt, Reply, Resource, ResourceOutput, Tool,
    ToolOutput, View, Visibility, define_app, define_prompt, define_resource, define_tool,
};
pub use error::{Error, ErrorKind, Result, ServerError};
pub use handle::Handle;
#[cfg(without = "api_keys")]
pub use left_out::ApiKeys;
#[cfg(without = "store")]
pub use left_out::store;
#[cfg(without = "questions")]
pub use left_out::{Sampled, Sampling};
pub use options::Options;
pub use policy::{Disclosure, Policy};
#[cfg(feature = "proxy")]
pub use proxy::Upstream;
pub use server::Server;
pub use state::{ServerState, States};

/// What a definition file needs: `use chapplin::prelude::*;`.
pub mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::{Value, json};

    pub use crate::{
        Answer, App, Content, Contents, Ctx, DisplayMode, Error, Icon, LogLevel, Partial,
        Permission, Prompt, PromptMessage, Reply, Resource, ResourceLink, Result, Sampling, Tool,
        Visibility, define_app, define_prompt, define_resource, define_tool,
    };
}

/// The [`View`] that `chapplin gen` bundled for a tool, by the tool's path name.
///
/// A release build holds the HTML. A debug build reads it from `.chapplin/apps` whenever a host asks,
/// so that editing a view needs no compiler.
#[macro_export]
macro_rules! view {
    ($name:literal) => {{
        #[cfg(chapplin_embed)]
        let view = $crate::View::embedded(include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/.chapplin/apps/",
            $name,
            ".html"
        )));
        #[cfg(not(chapplin_embed))]
        let view = $crate::View::file(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/.chapplin/apps/",
            $name,
            ".html"
        ));
        view
    }};
}

/// Where a server answers MCP over HTTP.
const MCP_PATH: &str = "/mcp";

/// A JSON object.
type Object = serde_json::Map<String, serde_json::Value>;

/// Locks a mutex. No user code runs under ours, so a poisoned one still holds sound data.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// 32 hexadecimal digits that nobody can guess.
fn random_token() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has no source of random numbers");
    format!("{:032x}", u128::from_be_bytes(bytes))
}
