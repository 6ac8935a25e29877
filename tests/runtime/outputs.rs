//! What a tool returns, and how it fails.

use std::time::Duration;

use anyhow::Context as _;
use chapplin::prelude::*;
use tokio::sync::mpsc;

use crate::support::{client, listed, server};

/// Declares the table's items, and gives their text and a tool for each of its types.
macro_rules! table {
    (items { $($item:item)* } types { $($output:ty),* $(,)? }) => {{
        $( #[derive(Serialize, JsonSchema)] #[allow(dead_code)] $item )*
        let tools = vec![$((
            stringify!($output),
            define_tool("t", async |(): (), _| Err::<$output, _>(Error::msg("never called"))),
        )),*];
        (vec![$(stringify!($item)),*], tools)
    }};
}

#[tokio::test]
async fn every_output_travels_as_the_shared_table_says() {
    let (items, tools) = table! {
        items {
            struct Point { x: u8 }
            struct Empty {}
            struct Tree { children: Vec<Tree> }
            struct Newtype(Point);
            #[serde(transparent)] struct Clear { point: Point }
            struct Flat { id: u8, #[serde(flatten)] step: Tagged }
            struct Name(String);
            struct Unit;
            struct Pair(u8, u8);
            enum Colour { Red, Green }
            #[serde(tag = "kind")] enum Tagged { Idle, Move { dx: i8 } }
            #[serde(tag = "kind")] enum Single { Only { n: u8 } }
            #[serde(untagged)] enum Untagged { Only(Point) }
        }
        types {
            Point, Empty, Tree, Newtype, Clear, Flat, Box<Point>,
            std::collections::BTreeMap<String, u8>, std::collections::HashMap<u8, Point>,
            serde_json::Map<String, Value>, Reply<Point>, Reply<Point, Point>,
            String, &'static str, Reply<String>, (), Reply, Reply<(), Point>,
            u32, f64, bool, Value, Vec<Point>, Vec<Tree>, (u8, String), Option<Point>, Option<String>,
            Box<str>, Box<String>, std::borrow::Cow<'static, str>,
            Name, Unit, Pair, Colour, Tagged, Single, Untagged, Reply<Vec<Point>>,
        }
    };
    let rows: Vec<Value> =
        serde_json::from_str(include_str!("../fixtures/output-rule.json")).unwrap();
    let squeeze = |text: &str| text.replace(char::is_whitespace, "").replace(",}", "}");
    let declared = rows.iter().filter_map(|row| row["item"].as_str());
    assert_eq!(
        declared.map(squeeze).collect::<Vec<_>>(),
        items.into_iter().map(squeeze).collect::<Vec<_>>()
    );
    assert_eq!(rows.len(), tools.len());

    for (row, (rust, tool)) in rows.iter().zip(tools) {
        assert_eq!(squeeze(row["rust"].as_str().unwrap()), squeeze(rust));
        let schema = &listed(&client(tool)).await["outputSchema"];
        match row["travels"].as_str().unwrap() {
            "text" | "none" => assert!(schema.is_null(), "{rust}: {schema}"),
            travels => {
                assert_eq!(schema["type"], "object", "{rust}");
                assert_eq!(
                    schema["required"] == json!(["result"]),
                    travels == "wrapped",
                    "{rust}: {schema}"
                );
            }
        }
    }
}

async fn result_of<T: chapplin::ToolOutput>(output: fn() -> T) -> Value {
    let tool = define_tool("t", move |(): (), _| async move { Ok::<_, Error>(output()) });
    client(tool).call_tool("t", ()).await.unwrap().to_json()
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

#[derive(Serialize, JsonSchema)]
struct Total {
    total: u8,
}

#[tokio::test]
async fn structured_output_is_mirrored_unless_the_reply_has_content() {
    let result = result_of(|| Total { total: 3 }).await;
    assert_eq!(result["structuredContent"], json!({ "total": 3 }));
    assert_eq!(result["content"], json!([text(r#"{"total":3}"#)]));

    let result = result_of(|| vec![1, 2]).await;
    assert_eq!(result["structuredContent"], json!({ "result": [1, 2] }));
    assert_eq!(result["content"], json!([text(r#"{"result":[1,2]}"#)]));

    let result =
        result_of(|| Reply::new(Total { total: 3 }).text("Three").meta(Total { total: 4 })).await;
    assert_eq!(result["structuredContent"], json!({ "total": 3 }));
    assert_eq!(
        (&result["content"], &result["_meta"]),
        (&json!([text("Three")]), &json!({ "total": 4 }))
    );
}

#[tokio::test]
async fn text_and_nothing_have_no_structured_content() {
    assert_eq!(result_of(|| "a").await, json!({ "content": [text("a")], "isError": false }));
    assert_eq!(result_of(|| ()).await, json!({ "content": [], "isError": false }));
    let result = result_of(|| Reply::<String>::new("a".into()).text("b")).await;
    assert_eq!(result, json!({ "content": [text("a"), text("b")], "isError": false }));
}

#[tokio::test]
async fn a_debug_build_catches_a_result_that_breaks_its_schema() {
    let result = result_of(|| vec![1.0, f64::NAN]).await;
    let expected = "`t` broke its own output schema: invalid output field `result[1]`: expected a number, got null";
    assert_eq!(result, json!({ "content": [text(expected)], "isError": true }));
    assert_eq!(result_of(|| Reply::new(()).meta(5)).await["isError"], true);
}

#[tokio::test]
async fn errors_and_panics_are_results_and_the_next_call_works() {
    #[derive(Deserialize, JsonSchema)]
    struct Input {
        how: String,
    }
    async fn fail(input: Input, cx: Ctx) -> Result<u8> {
        match input.how.as_str() {
            "message" => Err(Error::not_found("no such city")),
            "anyhow" => Ok("x".parse::<u8>().context("cannot read the count")?),
            "state" => Ok(*cx.state::<u8>()?),
            "panic" => panic!("out of {}", input.how),
            _ => Ok(1),
        }
    }
    let client = client(define_tool("fail", fail));
    for (how, expected) in [
        ("message", "no such city"),
        ("anyhow", "cannot read the count: invalid digit found in string"),
        ("state", "the server has no state of type `u8`: give it one with `Server::state`"),
        ("panic", "the handler panicked: out of panic"),
    ] {
        let result = client.call_tool("fail", json!({ "how": how })).await.unwrap();
        assert_eq!((result.is_error(), result.text().as_str()), (true, expected));
    }
    assert_eq!(
        client.call_tool("fail", json!({ "how": "" })).await.unwrap().output::<u8>().unwrap(),
        1
    );
    assert_eq!(client.call_tool("absent", ()).await.unwrap_err().code(), Some(-32602));
}

#[tokio::test]
async fn a_timeout_drops_the_handler_and_tells_its_tasks() {
    async fn stall((): (), cx: Ctx) -> Result<()> {
        let told = cx.state::<mpsc::Sender<bool>>()?.clone();
        tokio::spawn(async move {
            cx.cancelled().await;
            told.send(cx.is_cancelled()).await
        });
        std::future::pending().await
    }
    let (sender, mut told) = mpsc::channel::<bool>(1);
    let tool = define_tool("stall", stall).timeout(Duration::from_millis(1));
    let result =
        server().state(sender).tool(tool).test_client().call_tool("stall", ()).await.unwrap();
    assert_eq!(
        result.text(),
        "the call was stopped at its time limit of 1ms; it may be partly done"
    );
    assert_eq!(told.recv().await, Some(true));
}

#[tokio::test]
async fn progress_only_rises() {
    let tool = define_tool("work", async |(): (), cx: Ctx| {
        for done in [0.0, 1.0, 1.0, f64::NAN, 0.5] {
            cx.progress(done, None, "").await;
        }
        cx.progress(2.0, 2.0, "last").await;
        cx.log(LogLevel::Notice, "done").await;
        Ok::<_, Error>(())
    });
    let result = client(tool).call_tool("work", ()).await.unwrap();
    let last = json!({ "progress": 2.0, "total": 2.0, "message": "last" });
    assert_eq!(result.progress(), [json!({ "progress": 0.0 }), json!({ "progress": 1.0 }), last]);
    assert_eq!(result.logs(), [json!({ "level": "notice", "data": "done" })]);
}
