//! Who a `RateLimit` counts, and what it counts as one call.

use std::time::Duration;

use chapplin::Identity;
use chapplin::pipeline::RateLimit;
use chapplin::prelude::*;
use chapplin::testing::TestClient;

use crate::http::{router, rpc, verify};
use crate::support::{idle, server};

fn callers(limit: RateLimit) -> [TestClient; 2] {
    let client = server().around(limit).tool(idle("a")).tool(idle("b")).test_client();
    ["ada", "bo"].map(|name| client.identity(Identity::new(name)))
}

/// The seconds to wait, if the call is refused.
async fn wait(client: &TestClient, tool: &str) -> Option<u64> {
    client.call_tool(tool, ()).await.unwrap().error_data()?["retryAfterSeconds"].as_u64()
}

#[tokio::test]
async fn each_caller_has_its_own_count_and_is_told_when_to_try_again() {
    let [ada, bo] = callers(RateLimit::per_hour(2));
    assert_eq!([wait(&ada, "a").await, wait(&ada, "b").await], [None, None]);
    assert!(matches!(wait(&ada, "a").await, Some(3000..=3600)));
    assert_eq!(wait(&bo, "a").await, None);
}

#[tokio::test]
async fn the_count_starts_afresh_after_the_period() {
    let period = Duration::from_millis(20);
    let [ada, _] = callers(RateLimit::new(1, period));
    while wait(&ada, "a").await.is_none() {}
    tokio::time::sleep(period).await;
    assert_eq!(wait(&ada, "a").await, None);
}

#[tokio::test]
async fn a_limit_for_each_tool_is_shared_by_all_callers() {
    let [ada, bo] = callers(RateLimit::per_hour(1).per_tool());
    let waits = [wait(&ada, "a").await, wait(&bo, "a").await, wait(&bo, "b").await];
    assert!(matches!(waits, [None, Some(_), None]));
}

#[tokio::test]
async fn the_rounds_of_a_call_count_once_and_a_repeated_round_again() {
    let asks = define_tool("asks", async |(): (), cx: Ctx| cx.confirm("sure", "Sure?").await);
    let router = router(server().authenticate(verify).around(RateLimit::per_hour(1)).tool(asks));
    let first = rpc(&router, "a", "tools/call", json!({ "name": "asks" })).await.body;
    let yes = json!({
        "name": "asks",
        "requestState": first["result"]["requestState"],
        "inputResponses": { "sure": { "action": "accept" } },
    });
    let second = rpc(&router, "a", "tools/call", yes.clone()).await.body;
    assert_eq!(second["result"]["structuredContent"]["result"], true);
    let repeated = rpc(&router, "a", "tools/call", yes).await.body;
    assert_eq!(repeated["result"]["_meta"]["chapplin/error"]["code"], "rate_limited");
}
