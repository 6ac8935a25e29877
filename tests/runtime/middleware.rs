//! What middleware sees, and what it can change.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chapplin::Identity;
use chapplin::pipeline::{Call, Middleware, Next, Outcome, ResultLimit, outcome_name};
use chapplin::prelude::*;

use crate::http::{router, rpc, verify};
use crate::support::{idle, server};

/// Middleware that keeps a line for each call.
#[derive(Clone, Default)]
pub struct Trail(Arc<Mutex<Vec<String>>>, &'static str);

impl Trail {
    fn marked(&self, mark: &'static str) -> Self {
        Self(self.0.clone(), mark)
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Middleware for Trail {
    async fn handle(&self, call: Call, next: Next) -> Result<Outcome> {
        let head = format!("{}{} {}", self.1, call.method().as_str(), call.name());
        let outcome = next.run(call).await;
        self.0.lock().unwrap().push(format!("{head} {}", outcome_name(&outcome)));
        outcome
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Order {
    tenant: String,
    card: String,
}

async fn order(order: Order, _: Ctx) -> Result<Order> {
    Ok(order)
}

#[tokio::test]
async fn the_first_added_is_outermost_and_a_definitions_own_innermost() {
    let trail = Trail::default();
    let client = server()
        .tool(idle("a").around(trail.marked("own ")))
        .around(trail.marked("first "))
        .around(trail.marked("second "))
        .test_client();
    client.call_tool("a", ()).await.unwrap();
    let ended = ["own tools/call a ok", "second tools/call a ok", "first tools/call a ok"];
    assert_eq!(trail.take(), ended);
}

#[tokio::test]
async fn it_sees_every_kind_of_call_and_of_ending() {
    async fn panics(_: (), _: Ctx) -> Result<()> {
        panic!("on purpose")
    }
    let slow = async |(): (), _| std::future::pending::<Result<()>>().await;
    let asks = async |(): (), cx: Ctx| cx.confirm("sure", "Sure?").await;
    let note = async |(): (), _| Ok::<_, Error>(Contents::text("a"));
    let hello = async |(): (), _| Ok::<_, Error>(vec![PromptMessage::user("Hello")]);
    let trail = Trail::default();
    let client = server()
        .around(trail.clone())
        .tool(define_tool("order", order))
        .tool(idle("guarded").scopes(["admin"]))
        .tool(define_tool("panics", panics))
        .tool(define_tool("slow", slow).timeout(Duration::from_millis(1)))
        .tool(define_tool("asks", asks))
        .resource(define_resource("note", "note://a", note))
        .prompt(define_prompt("hello", hello))
        .test_client()
        .identity(Identity::new("ada"))
        .answer("sure", true);
    for tool in ["order", "guarded", "absent", "panics", "slow", "asks"] {
        let _ = client.call_tool(tool, ()).await;
    }
    client.read_resource("note://a").await.unwrap();
    client.subscribe("note://a").await.unwrap();
    client.get_prompt("hello", ()).await.unwrap();
    let expected = [
        "tools/call order invalid",
        "tools/call guarded forbidden",
        "tools/call absent unknown",
        "tools/call panics internal",
        "tools/call slow timed_out",
        "tools/call asks input_required",
        "tools/call asks ok",
        "resources/read note://a ok",
        "resources/subscribe note://a ok",
        "prompts/get hello ok",
    ];
    assert_eq!(trail.take(), expected);
}

#[tokio::test]
async fn it_changes_arguments_before_the_check_and_results_after() {
    async fn guard(mut call: Call, next: Next) -> Result<Outcome> {
        call.arguments_mut().insert("tenant".into(), "acme".into());
        let mut outcome = next.run(call).await?;
        outcome.edit_output(|output| output["card"] = "****".into());
        Ok(outcome)
    }
    let client = server().around(guard).tool(define_tool("order", order)).test_client();
    let result = client.call_tool("order", json!({ "card": "4111" })).await.unwrap();
    assert_eq!(result.output::<Value>().unwrap(), json!({ "tenant": "acme", "card": "****" }));
    assert!(!result.to_json().to_string().contains("4111"));
}

#[tokio::test]
async fn it_answers_by_itself_or_hands_over_a_value() {
    struct Tenant(String);
    async fn tenant(mut call: Call, next: Next) -> Result<Outcome> {
        let Some(name) = call.cx().headers().get("x-tenant") else {
            return Ok(Outcome::text("choose a tenant"));
        };
        call.provide(Tenant(name.to_str()?.to_owned()));
        next.run(call).await
    }
    let whose = async |(): (), cx: Ctx| Ok::<_, Error>(cx.provided::<Tenant>()?.0.clone());
    let client = server()
        .tool(define_tool("whose", whose).around(tenant))
        .tool(define_tool("forgotten", whose))
        .test_client();
    assert_eq!(client.call_tool("whose", ()).await.unwrap().text(), "choose a tenant");
    let bolt = client.header("x-tenant", "acme").header("X-Tenant", "bolt");
    assert_eq!(bolt.call_tool("whose", ()).await.unwrap().text(), "bolt");
    let forgotten = bolt.call_tool("forgotten", ()).await.unwrap().text();
    assert!(forgotten.starts_with("no middleware provided a `"), "{forgotten}");
}

#[tokio::test]
async fn a_missing_scope_passes_through_it_and_is_a_403_with_the_requests_id() {
    let trail = Trail::default();
    let guarded = idle("purge").scopes(["admin"]);
    let router = router(server().authenticate(verify).around(trail.clone()).tool(guarded));
    let reply = rpc(&router, "a", "tools/call", json!({ "name": "purge" })).await;
    assert_eq!((reply.status, &reply.body["id"]), (403, &json!(1)));
    assert!(reply.headers["www-authenticate"].to_str().unwrap().contains("insufficient_scope"));
    assert_eq!(trail.take(), ["tools/call purge forbidden"]);
}

#[tokio::test]
async fn a_tool_that_its_call_discovers_has_its_time_limit_and_scopes() {
    let discover = async |cx: Ctx| {
        let slow = async |(): (), _| std::future::pending::<Result<()>>().await;
        let slow = define_tool("slow", slow).timeout(Duration::from_millis(1));
        cx.server().set_tools("found", [slow, idle("purge").scopes(["admin"])]).unwrap();
    };
    let fresh = || router(server().authenticate(verify).before_tools_list(discover));
    let slow = rpc(&fresh(), "a", "tools/call", json!({ "name": "slow" })).await;
    assert!(slow.body["result"]["content"][0]["text"].as_str().unwrap().contains("time limit"));
    assert_eq!(rpc(&fresh(), "a", "tools/call", json!({ "name": "purge" })).await.status, 403);
}

#[tokio::test]
async fn a_result_over_the_limit_is_replaced() {
    let limited = define_tool("order", order).around(ResultLimit::bytes(100));
    let client = server().tool(limited).test_client();
    for (length, code) in [(10, None), (100, Some("result_too_large"))] {
        let arguments = json!({ "tenant": "a".repeat(length), "card": "" });
        assert_eq!(client.call_tool("order", arguments).await.unwrap().error_code(), code);
    }
}
