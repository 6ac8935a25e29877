//! What surrounds the handlers: teams, the hidden tool, the audit trail, the rate limit and errors.

use anyhow::Result;
use chapplin::testing::TestClient;
use chapplin::{ApiKeys, Identity};
use serde_json::{Value, json};

use super::{call, numbers};
use crate::database::Database;

/// Clients of one tracker that see errors as a release build shows them.
struct Tracker(TestClient, Database);

impl Tracker {
    fn on(database: Database) -> Self {
        let server = crate::server(database.clone(), ApiKeys::new());
        Self(server.test_client().masked(), database)
    }

    /// The team `acme` has issue 1, and `bolt` has issue 2.
    async fn new() -> Result<Self> {
        let tracker = Self::on(Database::open(":memory:")?);
        for name in ["acme/ada", "bolt/bo"] {
            let title = json!({ "title": name });
            call(&tracker.writer(name), "create_issue", title).await?;
        }
        Ok(tracker)
    }

    fn caller(&self, name: &str, scope: &str) -> TestClient {
        self.0.identity(Identity::new(name).with_scopes([scope]))
    }

    fn writer(&self, name: &str) -> TestClient {
        self.caller(name, crate::WRITE)
    }

    async fn trail(&self) -> Vec<String> {
        let sql = "SELECT concat_ws(' ', caller, name, outcome) FROM audit ORDER BY id";
        let rows = self.1.run(|db| {
            let mut query = db.prepare(sql)?;
            let rows = query.query_map((), |row| row.get(0))?;
            Ok(rows.collect::<rusqlite::Result<_>>()?)
        });
        rows.await.unwrap()
    }
}

#[tokio::test]
async fn a_team_reaches_only_its_own_issues() -> Result<()> {
    let tracker = Tracker::new().await?;
    let bo = tracker.writer("bolt/bo").answer("delete", true);
    assert_eq!(numbers(&bo, json!({})).await?, json!([2]));
    let others = json!({ "number": 1, "text": "Hi", "status": "closed", "priority": "low" });
    let tools = "show_issue add_comment set_status set_priority delete_issue";
    for tool in tools.split(' ') {
        let result = bo.call_tool(tool, &others).await?;
        assert_eq!(result.error_code(), Some("no_such_issue"), "{tool}");
    }
    assert!(bo.read_resource("issue://1").await.is_err());
    assert!(bo.subscribe("issue://1").await.is_err());
    bo.subscribe("issue://2").await?;
    let suggested = bo.complete_resource("issue://{number}", "number", "");
    assert_eq!(suggested.await?, ["2"]);
    assert!(!bo.listing().await?.to_string().contains("acme"));

    let colleague = tracker.writer("acme/al");
    let kept = call(&colleague, "show_issue", others).await?;
    assert_eq!(json!(kept.summary.priority), "normal");
    assert!(kept.comments.is_empty());
    assert_eq!(numbers(&colleague, json!({})).await?, json!([1]));
    Ok(())
}

#[tokio::test]
async fn only_an_administrator_can_tell_that_purging_exists() -> Result<()> {
    let tracker = Tracker::new().await?;
    for (name, number) in [("acme/ada", 1), ("bolt/bo", 2)] {
        let close = json!({ "number": number, "status": "closed" });
        call(&tracker.writer(name), "set_status", close).await?;
    }
    let ada = tracker.writer("acme/ada");
    assert!(!ada.listing().await?.to_string().contains("purge"));
    let hidden = ada.call_tool("purge_closed", ()).await.unwrap_err();
    let absent = ada.call_tool("purge_opened", ()).await.unwrap_err();
    assert_eq!(
        hidden.to_string().replace("closed", "opened"),
        absent.to_string()
    );

    let admin = tracker.caller("acme/root", "issues:admin");
    let purged: Value = admin.call_tool("purge_closed", ()).await?.output()?;
    assert_eq!(purged["deleted"], json!([1]));
    Ok(())
}

#[tokio::test]
async fn the_audit_trail_has_refused_calls_too() -> Result<()> {
    let tracker = Tracker::new().await?;
    let guest = tracker.caller("acme/guest", "none");
    for tool in ["create_issue", "purge_closed", "show_issue"] {
        let _ = guest.call_tool(tool, ()).await;
    }
    let _ = guest.read_resource("issue://2").await;
    let expected = [
        "acme/ada create_issue ok",
        "bolt/bo create_issue ok",
        "acme/guest create_issue forbidden",
        "acme/guest purge_closed unknown",
        "acme/guest show_issue invalid",
        "acme/guest issue://2 not_found",
    ];
    assert_eq!(tracker.trail().await, expected);
    Ok(())
}

#[tokio::test]
async fn each_caller_has_a_rate_limit() -> Result<()> {
    let tracker = Tracker::new().await?;
    let busy = tracker.writer("acme/bot");
    for _ in 0..crate::CALLS_PER_MINUTE {
        assert!(!busy.call_tool("list_issues", ()).await?.is_error());
    }
    let refused = busy.call_tool("list_issues", ()).await?;
    assert_eq!(refused.error_code(), Some("rate_limited"));
    assert!(refused.text().contains("try again in"));
    let last = tracker.trail().await.pop().unwrap();
    assert_eq!(last, "acme/bot list_issues rate_limited");
    let ada = tracker.writer("acme/ada");
    assert_eq!(numbers(&ada, json!({})).await?, json!([1]));
    Ok(())
}

#[tokio::test]
async fn a_release_build_shows_the_trackers_errors_and_hides_the_rest() -> Result<()> {
    let tracker = Tracker::new().await?;
    let ada = tracker.writer("acme/ada");
    let absent = ada.call_tool("show_issue", json!({ "number": 9 })).await?;
    assert!(absent.text().starts_with("there is no issue #9"));
    assert_eq!(absent.error_data(), Some(&json!({ "number": 9 })));

    let damage = tracker
        .1
        .run(|db| Ok(db.execute("DROP TABLE comment", ())?));
    damage.await.unwrap();
    let broken = ada.call_tool("show_issue", json!({ "number": 1 })).await?;
    assert!(broken.text().starts_with("internal error (log reference"));
    Ok(())
}

#[tokio::test]
async fn a_database_from_before_teams_keeps_its_issues() -> Result<()> {
    let uri = "file:before-teams?mode=memory&cache=shared";
    let old = rusqlite::Connection::open(uri)?;
    old.execute_batch(include_str!("../schema.sql"))?;
    let sql = "INSERT INTO issue (title, body, priority, author) VALUES ('Old', '', 0, 'ada')";
    old.execute(sql, ())?;
    for _ in 0..2 {
        let tracker = Tracker::on(Database::open(uri)?);
        let (ada, bo) = (tracker.writer("ada"), tracker.writer("bolt/bo"));
        assert_eq!(numbers(&ada, json!({})).await?, json!([1]));
        assert_eq!(numbers(&bo, json!({})).await?, json!([]));
    }
    Ok(())
}
