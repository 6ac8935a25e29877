mod teams;

use anyhow::Result;
use chapplin::ApiKeys;
use chapplin::testing::TestClient;
use serde_json::{Value, json};

use crate::database::Database;
use crate::issue::{Issue, Priority, Status};

const ADA: &str = "a-key-that-may-write";
const GUEST: &str = "a-key-that-may-only-read";

/// A client with no key, of an empty tracker.
fn stranger() -> Result<TestClient> {
    let keys: ApiKeys = format!("ada={ADA} issues:write, guest={GUEST}").parse()?;
    Ok(super::server(Database::open(":memory:")?, keys).test_client())
}

/// Ada's client, of a tracker with these issues.
async fn tracker(titles: &[&str]) -> Result<TestClient> {
    let ada = stranger()?.header("authorization", &format!("Bearer {ADA}"));
    for title in titles {
        call(&ada, "create_issue", json!({ "title": title })).await?;
    }
    Ok(ada)
}

async fn call(client: &TestClient, tool: &str, arguments: Value) -> Result<Issue> {
    Ok(client.call_tool(tool, arguments).await?.output()?)
}

async fn numbers(client: &TestClient, filter: Value) -> Result<Value> {
    let list: Value = client.call_tool("list_issues", filter).await?.output()?;
    let issues = list["issues"].as_array().into_iter().flatten();
    Ok(issues.map(|issue| issue["number"].clone()).collect())
}

#[tokio::test]
async fn an_issue_is_signed_discussed_and_closed() -> Result<()> {
    let ada = tracker(&["  Slow start "]).await?;
    call(&ada, "add_comment", json!({ "number": 1, "text": "Fixed" })).await?;
    let issue = call(
        &ada,
        "set_status",
        json!({ "number": 1, "status": "closed" }),
    )
    .await?;

    assert_eq!(issue.summary.title, "Slow start");
    assert_eq!(issue.summary.status, Status::Closed);
    assert_eq!(issue.summary.priority, Priority::Normal);
    assert_eq!(issue.summary.author, "ada");
    assert_eq!(issue.comments[0].text, "Fixed");
    assert_eq!(numbers(&ada, json!({})).await?, json!([]));
    assert_eq!(
        numbers(&ada, json!({ "status": "closed" })).await?,
        json!([1])
    );
    Ok(())
}

#[tokio::test]
async fn the_list_is_ranked_searched_and_paged() -> Result<()> {
    let ada = tracker(&["100% CPU", "Crash", "Another crash"]).await?;
    call(
        &ada,
        "set_priority",
        json!({ "number": 2, "priority": "high" }),
    )
    .await?;
    assert_eq!(numbers(&ada, json!({})).await?, json!([2, 3, 1]));
    for (search, found) in [
        ("CRASH", json!([2, 3])),
        ("%", json!([1])),
        ("' OR 1 --", json!([])),
    ] {
        assert_eq!(numbers(&ada, json!({ "search": search })).await?, found);
    }

    let ada = tracker(&["One of many"; 51]).await?;
    let first: Value = ada.call_tool("list_issues", ()).await?.output()?;
    assert_eq!(
        numbers(&ada, json!({ "skip": first["next"] })).await?,
        json!([1])
    );
    Ok(())
}

#[tokio::test]
async fn only_a_yes_deletes() -> Result<()> {
    let ada = tracker(&["Duplicate"]).await?;
    let which = json!({ "number": 1 });
    let kept = ada
        .decline("delete")
        .call_tool("delete_issue", &which)
        .await?;
    assert_eq!(kept.output::<Value>()?["deleted"], false);
    let question = kept.question("delete").unwrap()["message"].as_str();
    assert!(question.unwrap().contains("#1, “Duplicate”"));
    let mute = ada.without_questions();
    assert!(mute.call_tool("delete_issue", &which).await?.is_error());
    assert_eq!(numbers(&ada, json!({})).await?, json!([1]));

    let willing = ada.answer("delete", true);
    let gone: Value = willing.call_tool("delete_issue", &which).await?.output()?;
    assert_eq!(gone["deleted"], true);
    let next = call(&ada, "create_issue", json!({ "title": "Next" })).await?;
    assert_eq!(
        numbers(&ada, json!({})).await?,
        json!([next.summary.number])
    );
    assert_eq!(next.summary.number, 2);
    Ok(())
}

#[tokio::test]
async fn a_key_reads_and_a_scope_writes() -> Result<()> {
    let refused = stranger()?.call_tool("list_issues", ()).await;
    assert_eq!(refused.unwrap_err().status(), Some(401));

    let guest = stranger()?.header("x-api-key", GUEST);
    for tool in guest.listing().await?["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        let refusal = guest.call_tool(name, ()).await.err();
        let expected = (tool["annotations"]["readOnlyHint"] != true).then_some(403);
        assert_eq!(refusal.and_then(|it| it.status()), expected, "{name}");
    }
    Ok(())
}

#[tokio::test]
async fn bad_input_is_explained() -> Result<()> {
    let ada = tracker(&[]).await?;
    let blank = ada
        .call_tool("create_issue", json!({ "title": " " }))
        .await?;
    assert!(blank.is_error() && blank.text().contains("title"));
    let comment = json!({ "number": 9, "text": "Hello?" });
    let absent = ada.call_tool("add_comment", comment).await?;
    assert!(absent.text().starts_with("there is no issue #9: see"));
    Ok(())
}

#[tokio::test]
async fn an_issue_is_a_resource_that_announces_its_changes() -> Result<()> {
    let ada = tracker(&["Typo"]).await?;
    assert_eq!(ada.notices(), ["resources"]);
    call(
        &ada,
        "add_comment",
        json!({ "number": 1, "text": "Where?" }),
    )
    .await?;
    assert_eq!(ada.notices(), ["issue://1"]);

    let contents = ada.read_resource("issue://1").await?;
    let issue: Issue = serde_json::from_str(contents[0].as_text().unwrap())?;
    assert_eq!(issue.summary.comment_count, 1);
    assert!(ada.read_resource("issue://2").await.is_err());
    let suggested = ada.complete_resource("issue://{number}", "number", "");
    assert_eq!(suggested.await?, ["1"]);
    Ok(())
}
