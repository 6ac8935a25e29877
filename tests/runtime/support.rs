//! Small servers to test on, and a judge to hold them against.

use std::io::{Seek, Write};
use std::process::Command;

use chapplin::Server;
use chapplin::prelude::*;
use chapplin::testing::TestClient;
use serde::de::DeserializeOwned;

pub fn server() -> Server {
    Server::new("test", "1.0.0")
}

/// A client of a server with this one tool.
pub fn client(tool: Tool) -> TestClient {
    server().tool(tool).test_client()
}

/// A client of the tool `echo`, which gives back its input as it was decoded.
pub fn echo<T>() -> TestClient
where
    T: DeserializeOwned + Serialize + JsonSchema + Send + 'static,
{
    client(define_tool("echo", async |input: T, _| Ok::<_, Error>(input)))
}

/// A tool that does nothing.
pub fn idle(name: &str) -> Tool {
    define_tool(name, async |(): (), _| Ok::<_, Error>(()))
}

/// The list entry of the first tool.
pub async fn listed(client: &TestClient) -> Value {
    client.listing().await.unwrap()["tools"][0].take()
}

/// Why a server does not start.
pub fn refusal(server: Server) -> String {
    server.router_with(Default::default()).unwrap_err().to_string()
}

/// A client of the tool `echo`, with a written schema.
pub fn written(schema: Value) -> TestClient {
    let echo = define_tool("echo", async |input: Value, _| Ok::<_, Error>(input));
    client(echo.input_schema(schema))
}

/// For each rule and its values, which of them fit by Ajv (`"schemas"`) or by V8 (`"patterns"`), or
/// `None` if it cannot read the rule.
pub fn judge(kind: &str, cases: &impl Serialize) -> Vec<Option<Vec<bool>>> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(json!(cases).to_string().as_bytes()).unwrap();
    input.rewind().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime/judge.mjs");
    let output = Command::new("node").args([script, kind]).stdin(input).output();
    let output = output.expect("this test needs Node, and `npm ci`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
