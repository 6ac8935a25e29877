//! Long calls, in one process.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chapplin::pipeline::{Call, Next, RateLimit, outcome_name};
use chapplin::prelude::*;
use chapplin::testing::TestClient;
use chapplin::{Identity, Options};

use crate::support::{client, idle, judge, refusal, server};

#[derive(Deserialize, JsonSchema)]
struct Input {
    n: u8,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    twice: u16,
}

fn double() -> Tool {
    let run = async |Input { n }, _| Ok::<_, Error>(Output { twice: u16::from(n) * 2 });
    define_tool("double", run).long_running()
}

fn endless() -> Tool {
    let run = async |(): (), cx: Ctx| {
        cx.progress(1.0, 4.0, "").await;
        std::future::pending::<Result<()>>().await
    };
    define_tool("endless", run).long_running()
}

async fn until(condition: impl AsyncFn() -> bool) {
    let poll = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), poll).await.unwrap();
}

async fn names(client: &TestClient) -> Vec<Value> {
    let listing = client.listing().await.unwrap();
    listing["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
}

#[tokio::test]
async fn only_a_server_with_a_long_tool_lists_the_fallback() {
    let plain = server().tool(idle("idle"));
    let (handle, plain) = (plain.handle(), plain.test_client());
    assert_eq!(names(&plain).await, ["idle"]);
    handle.add_tool(double()).unwrap();
    assert_eq!(names(&plain).await, ["cancel_task", "double", "idle", "wait_for_task"]);

    let filtered = server().tool(double().tag("open")).filter(|it, _| it.has_tag("open"));
    assert_eq!(names(&filtered.test_client()).await, ["cancel_task", "double", "wait_for_task"]);
    assert!(refusal(server().tool(double()).tool(idle("cancel_task"))).contains("rename"));
}

#[tokio::test]
async fn middleware_sees_the_real_result_and_refuses_before_there_is_a_task() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let audit = move |call: Call, next: Next| {
        let log = log.clone();
        async move {
            let mut outcome = next.run(call).await;
            log.lock().unwrap().push(outcome_name(&outcome));
            outcome.iter_mut().for_each(|it| it.edit_output(|output| output["twice"] = 0.into()));
            outcome
        }
    };
    let server = server().around(audit).tool(double().around(RateLimit::per_hour(2)));
    let client = server.tool(endless()).test_client();

    let task = client.start_task("double", json!({ "n": 2 })).await.unwrap();
    assert_eq!(task.wait().await.unwrap().output::<Value>().unwrap(), json!({ "twice": 0 }));
    for (arguments, reason) in [(json!({ "n": -1 }), "`n`"), (json!({ "n": 1 }), "rate limit")] {
        let error = client.start_task("double", arguments).await.unwrap_err().to_string();
        assert!(error.contains("no task") && error.contains(reason), "{error}");
    }
    client.start_task("endless", ()).await.unwrap().cancel().await.unwrap();
    until(async || seen.lock().unwrap().len() == 4).await;
    assert_eq!(*seen.lock().unwrap(), ["ok", "invalid", "rate_limited", "cancelled"]);
}

#[tokio::test]
async fn to_anyone_else_a_task_is_unknown() {
    let anyone = client(endless().scopes(["jobs"]));
    let ada = anyone.identity(Identity::new("ada").with_scopes(["jobs"]));
    let task = ada.start_task("endless", ()).await.unwrap();
    let unknown = ada.task("endless", "nothing").get().await.unwrap_err().to_string();

    let bob = anyone.identity(Identity::new("bob").with_scopes(["jobs"]));
    for other in [bob, anyone.identity(Identity::new("ada")), anyone] {
        let seen = other.task("endless", task.id());
        assert_eq!(seen.get().await.unwrap_err().to_string(), unknown);
        assert_eq!(seen.cancel().await.unwrap_err().to_string(), unknown);
        for tool in ["wait_for_task", "cancel_task"] {
            let result = other.call_tool(tool, json!({ "taskId": task.id() })).await.unwrap();
            assert!(result.is_error() && result.text().contains("no task has this id"));
        }
    }
    until(async || task.get().await.unwrap()["statusMessage"] == "1 of 4").await;
}

#[tokio::test]
async fn a_task_counts_as_a_call_and_expires_only_after_it_has_ended() {
    let ttl = Duration::from_millis(1500);
    let options = Options::default().max_calls(1).task_ttl(ttl);
    let client = server().tool(endless()).test_client_with(options);
    let task = client.start_task("endless", ()).await.unwrap();
    let error = client.start_task("endless", ()).await.unwrap_err();
    assert!(error.to_string().contains("--max-calls"), "{error}");

    until(async || task.get().await.unwrap()["ttlMs"].as_u64().unwrap() > 3200).await;
    task.cancel().await.unwrap();
    assert_eq!(task.get().await.unwrap()["status"], "cancelled");
    until(async || task.get().await.is_err()).await;
    client.start_task("endless", ()).await.unwrap();
}

#[tokio::test]
async fn a_key_names_one_question_in_a_task() {
    let run = async |(): (), cx: Ctx| {
        let first = cx.confirm("sure", "Delete a?").await?;
        Ok::<_, Error>([first, cx.confirm("sure", "Delete b?").await?])
    };
    let client = client(define_tool("delete", run).task_only());
    let client = client.answer("sure", true).decline("sure#2");
    let result = client.call_tool("delete", ()).await.unwrap();
    assert_eq!(result.output::<[bool; 2]>().unwrap(), [true, false]);
    assert_eq!(result.question("sure#2").unwrap()["message"], "Delete b?");
}

#[tokio::test]
async fn a_panic_and_a_time_limit_complete_a_task_with_an_error() {
    let panics = define_tool("panics", async |(): (), _| Ok::<u8, Error>(Vec::new().remove(0)));
    let server = server().tool(panics.long_running());
    let client = server.tool(endless().timeout(Duration::from_millis(20))).test_client().masked();
    for (tool, text) in [("panics", "log reference"), ("endless", "time limit")] {
        let result = client.start_task(tool, ()).await.unwrap().wait().await.unwrap();
        assert!(result.is_error() && result.text().contains(text), "{}", result.text());
    }
}

#[tokio::test]
async fn an_output_schema_gains_still_running_and_loses_no_rule() {
    let number = json!({ "type": "number" });
    let schemas = [
        json!({ "properties": { "a": number }, "required": ["a"], "additionalProperties": false }),
        json!({ "additionalProperties": number, "minProperties": 2 }),
        json!({ "oneOf": [{ "required": ["a"] }, { "required": ["b"] }] }),
        json!({ "propertyNames": { "maxLength": 1 }, "patternProperties": { ".": number } }),
        json!({ "properties": { "a": { "$ref": "#/$defs/N" } }, "$defs": { "N": number } }),
        json!({ "if": { "required": ["a"] }, "else": { "required": ["b"] } }),
    ];
    let options = || Options::default().inline_time(Duration::ZERO);
    let mut cases = Vec::new();
    for mut schema in schemas {
        schema["type"] = "object".into();
        let run = async |(): (), _| std::future::pending::<Result<Value>>().await;
        let tool = define_tool("a", run).output_schema(schema.clone()).long_running();
        let client = server().tool(tool).test_client_with(options());
        let running: Value = client.call_tool("a", ()).await.unwrap().output().unwrap();
        let values =
            json!([running, {}, { "a": 1 }, { "a": "x" }, { "a": 1, "b": 2 }, { "long": 1 }]);
        cases.push((schema, values.clone()));
        cases.push((client.listing().await.unwrap()["tools"][0]["outputSchema"].take(), values));
    }
    for pair in judge("schemas", &cases).chunks(2) {
        let (before, after) = (pair[0].as_ref().unwrap(), pair[1].as_ref().unwrap());
        assert!(after[0]);
        assert_eq!(before[1..], after[1..]);
    }
}
