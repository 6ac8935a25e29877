//! A usual `tools/call` or `tools/list` passes by rmcp's transport. Whatever is sent, the answer is the transport's.

use chapplin::Options;
use chapplin::axum::Router;
use chapplin::axum::body::{Body, to_bytes};
use chapplin::axum::http::Request;
use chapplin::prelude::*;
use proptest::prelude::*;
use proptest::sample::select;
use tokio::runtime::Handle;
use tower_service::Service;

use crate::generate::for_all;
use crate::support::server;

const USUAL: &str = "application/json";
/// The transport takes this too, and nothing else does.
const UNUSUAL: &str = "application/json; charset=utf-8";
const ACCEPT: &str = "application/json, text/event-stream";

type Headers = Vec<(&'static str, String)>;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Word {
    word: String,
}

fn router() -> Router {
    let echo = async |input: Word, cx: Ctx| {
        cx.progress(1.0, None, "halfway").await;
        let meta = Value::from(cx.meta().clone());
        Ok::<_, Error>(Reply::new(input).meta(meta))
    };
    let ask = async |_: Value, cx: Ctx| Ok::<_, Error>(cx.roots("roots").await?.len());
    let tasks = async |(): (), _| Ok::<_, Error>(Handle::current().metrics().num_alive_tasks());
    let word = json!({ "type": "string", "x-mcp-header": "Word" });
    let mirrored = json!({ "type": "object", "properties": { "word": word } });
    (server().tool(define_tool("echo", echo)))
        .tool(define_tool("mirrored", echo).input_schema(mirrored))
        .tool(define_tool("=?base64?ZWNobw==?=", echo))
        .tool(define_tool("ask", ask))
        .tool(define_tool("tasks", tasks))
        .router_with(Options::default())
        .unwrap()
}

async fn post(router: &Router, content_type: &str, headers: &Headers, body: &Value) -> String {
    let mut request =
        Request::post("/mcp").header("host", "localhost").header("content-type", content_type);
    for (name, value) in headers {
        request = request.header(*name, value);
    }
    let request = request.body(Body::from(body.to_string())).unwrap();
    let (head, body) = router.clone().call(request).await.unwrap().into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap();
    format!("{head:?}\n{}", String::from_utf8_lossy(&body))
}

fn call(version: &str, name: &str) -> (Headers, Value) {
    let mut headers = vec![("accept", ACCEPT), ("mcp-protocol-version", version)];
    let mut params = json!({ "name": name, "arguments": { "word": "hi" } });
    if version >= "2026" {
        headers.extend([("mcp-method", "tools/call"), ("mcp-name", name)]);
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    let headers = headers.iter().map(|(name, it)| (*name, it.to_string()));
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    (headers.collect(), body)
}

#[derive(Clone, Debug)]
enum Twist {
    /// Sets the value at a path of the body, or removes it.
    Body(&'static [&'static str], Option<Value>),
    AddHeader(&'static str, &'static str),
    /// Replaces a header, or removes it.
    SetHeader(&'static str, Option<&'static str>),
}

impl Twist {
    fn apply(self, headers: &mut Headers, body: &mut Value) {
        match self {
            Self::Body([above @ .., key], value) => {
                let mut place = Some(body);
                for step in above {
                    let object = place.and_then(Value::as_object_mut);
                    place = object.map(|it| it.entry(*step).or_insert(json!({})));
                }
                match (place.and_then(Value::as_object_mut), value) {
                    (Some(object), Some(value)) => object.insert(key.to_string(), value),
                    (Some(object), None) => object.remove(*key),
                    (None, _) => None,
                };
            }
            Self::Body([], _) => *body = json!(["2.0", "tools/call", 1, body["params"]]),
            Self::AddHeader(name, value) => headers.push((name, value.into())),
            Self::SetHeader(name, value) => {
                headers.retain(|(it, _)| *it != name);
                headers.extend(value.map(|value| (name, value.into())));
            }
        }
    }
}

fn twist() -> impl Strategy<Value = Twist> {
    let paths: &[&[&str]] = &[
        &[],
        &["jsonrpc"],
        &["id"],
        &["method"],
        &["result"],
        &["params"],
        &["params", "name"],
        &["params", "cursor"],
        &["params", "other"],
        &["params", "arguments"],
        &["params", "arguments", "word"],
        &["params", "requestState"],
        &["params", "inputResponses"],
        &["params", "_meta"],
        &["params", "_meta", "progressToken"],
        &["params", "_meta", "io.modelcontextprotocol/protocolVersion"],
        &["params", "_meta", "io.modelcontextprotocol/clientCapabilities"],
    ];
    let values = json!([
        null,
        7,
        1.5,
        "",
        "echo",
        "2025-11-25",
        "2026-07-28",
        "2099-01-01",
        {},
        [],
        [null, "echo"]
    ]);
    let values = select(values.as_array().unwrap().clone());
    let names = [
        "accept",
        "mcp-protocol-version",
        "mcp-method",
        "mcp-name",
        "mcp-param-word",
        "mcp-session-id",
    ];
    let texts = [ACCEPT, USUAL, "2025-11-25", "tools/call", "echo", "hi"];
    let (name, text) = (select(names.to_vec()), select(texts.to_vec()));
    prop_oneof![
        3 => (select(paths.to_vec()), proptest::option::weighted(0.9, values))
            .prop_map(|(path, value)| Twist::Body(path, value)),
        1 => (name.clone(), text.clone()).prop_map(|(name, text)| Twist::AddHeader(name, text)),
        1 => (name, proptest::option::of(text)).prop_map(|(name, it)| Twist::SetHeader(name, it)),
    ]
}

#[test]
fn both_ways_give_the_same_answer() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let router = router();
    let versions = vec!["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];
    let names = vec!["echo", "mirrored", "=?base64?ZWNobw==?=", "ask", "absent"];
    let twists = proptest::collection::vec(twist(), 0..3);
    let lists = proptest::bool::weighted(0.25);
    let cases = (select(versions), select(names), lists, twists);
    for_all(4000, cases, |(version, name, lists, twists)| {
        let (mut headers, mut body) = call(version, name);
        if lists {
            body["method"] = "tools/list".into();
            Twist::SetHeader("mcp-method", Some("tools/list")).apply(&mut headers, &mut body);
        }
        for twist in twists {
            twist.apply(&mut headers, &mut body);
        }
        let [usual, unusual] =
            [USUAL, UNUSUAL].map(|kind| runtime.block_on(post(&router, kind, &headers, &body)));
        assert_eq!(usual, unusual, "{headers:?} {body}");
    });
}

#[tokio::test]
async fn a_usual_call_takes_one_task() {
    let router = router();
    for version in ["2025-06-18", "2025-11-25", "2026-07-28"] {
        let (headers, body) = call(version, "tasks");
        let mut alone = Vec::new();
        for kind in [USUAL, USUAL, UNUSUAL] {
            while Handle::current().metrics().num_alive_tasks() > 0 {
                tokio::task::yield_now().await;
            }
            let answer = post(&router, kind, &headers, &body).await;
            alone.push(answer.contains(r#""structuredContent":{"result":1}"#));
        }
        // The first call of a revision also makes its peer.
        assert_eq!(alone[1..], [true, false], "{version}");
    }
}
