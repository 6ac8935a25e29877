//! Small servers to test on.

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
    client(define_tool("echo", async |input: T, _| {
        Ok::<_, Error>(input)
    }))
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
    server
        .router_with(Default::default())
        .unwrap_err()
        .to_string()
}
