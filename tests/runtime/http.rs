//! The router: authentication, layers, routes, pages and signed state.

use chapplin::axum::body::{Body, to_bytes};
use chapplin::axum::http::{HeaderMap, Request};
use chapplin::axum::routing::get;
use chapplin::axum::{Extension, Router};
use chapplin::prelude::*;
use chapplin::{Credentials, Identity, Options, Refusal, Server};
use tower_service::Service;

use crate::support::{idle, refusal, server};

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

pub async fn send(router: &Router, line: &str, headers: &[(&str, &str)], body: Value) -> Reply {
    let (method, path) = line.split_once(' ').unwrap();
    let mut request =
        Request::builder().method(method).uri(path).body(Body::from(body.to_string())).unwrap();
    let usual = [
        ("host", "localhost"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
    ];
    for (name, value) in usual.iter().chain(headers) {
        request.headers_mut().insert(
            name.parse::<chapplin::axum::http::HeaderName>().unwrap(),
            value.parse().unwrap(),
        );
    }
    let (parts, body) = router.clone().call(request).await.unwrap().into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap();
    let body =
        serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
    Reply { status: parts.status.as_u16(), headers: parts.headers, body }
}

/// A request from a 2026 client that can show forms.
pub async fn rpc(router: &Router, key: &str, method: &str, mut params: Value) -> Reply {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    });
    let (bearer, name) = (
        format!("Bearer {key}"),
        params["name"].as_str().or(params["uri"].as_str()).unwrap_or("none").to_owned(),
    );
    let headers = [
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", method),
        ("mcp-name", &name),
        ("authorization", &bearer),
    ];
    send(
        router,
        "POST /mcp",
        &headers,
        json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }),
    )
    .await
}

pub fn router(server: Server) -> Router {
    server.router_with(Options::default()).unwrap()
}

pub async fn verify(credentials: Credentials) -> Result<Identity, Refusal> {
    match credentials.bearer() {
        Some(name @ ("a" | "b")) => {
            Ok(Identity::new(name).with_scopes(["read"]).with_claim("team", 7))
        }
        Some("banned") => Err(Refusal::forbidden("this key is revoked")),
        _ => Err(Refusal::unauthorized("send a key")),
    }
}

fn guarded() -> Server {
    let who = async |(): (), cx: Ctx| {
        let identity = cx.identity().ok_or("nobody")?;
        Ok::<_, Error>(json!([
            identity.subject(),
            identity.has_scope("read"),
            identity.claim("team")
        ]))
    };
    server().authenticate(verify).tool(define_tool("who", who))
}

#[tokio::test]
async fn a_verifier_stands_before_every_method() {
    let router = router(guarded());
    let reply = rpc(&router, "a", "tools/call", json!({ "name": "who" })).await;
    assert_eq!(reply.body["result"]["structuredContent"]["result"], json!(["a", true, 7]));
    assert_eq!(rpc(&router, "banned", "tools/list", json!({})).await.status, 403);

    for line in ["POST /mcp", "GET /mcp", "DELETE /mcp"] {
        let reply = send(&router, line, &[("mcp-session-id", "1")], json!({})).await;
        assert_eq!((reply.status, &reply.body["error"]["message"]), (401, &json!("send a key")));
        assert_eq!(reply.headers["www-authenticate"], "Bearer");
    }
    assert_eq!(
        send(&router, "GET /healthz", &[("host", "192.0.2.1")], json!(null)).await.body["status"],
        "ok"
    );
}

#[tokio::test]
async fn the_test_client_goes_through_the_verifier() {
    let client = guarded().test_client();
    assert_eq!(client.call_tool("who", ()).await.unwrap_err().status(), Some(401));
    assert_eq!(client.listing().await.unwrap_err().status(), Some(401));
    for (client, name) in [
        (client.header("authorization", "bearer b"), "b"),
        (client.identity(Identity::new("c")), "c"),
    ] {
        assert_eq!(client.call_tool("who", ()).await.unwrap().output::<Value>().unwrap()[0], name);
    }
}

#[tokio::test]
async fn the_call_that_discovers_a_tool_is_held_to_all_of_its_rules() {
    let first_call = async |tool: fn() -> Tool| {
        let discover = move |cx: Ctx| async move { cx.server().add_tool(tool()).unwrap() };
        let router = router(guarded().before_tools_list(discover));
        let params = json!({ "name": "late", "arguments": { "region": "north" } });
        rpc(&router, "a", "tools/call", params).await
    };
    let unscoped = first_call(|| idle("late").scopes(["write"])).await;
    assert_eq!(unscoped.status, 403);

    let slow = first_call(|| {
        let wait = async |(): (), _| std::future::pending::<Result<()>>().await;
        define_tool("late", wait).timeout(std::time::Duration::from_millis(10))
    });
    assert_eq!(slow.await.body["result"]["isError"], true);

    let routed = first_call(|| {
        let region = json!({ "type": "string", "x-mcp-header": "Region" });
        define_tool("late", async |_: Value, _| Ok::<_, Error>(()))
            .input_schema(json!({ "type": "object", "properties": { "region": region } }))
    });
    let message = routed.await.body["error"]["message"].take();
    assert_eq!(message, "the header Mcp-Param-Region for the argument `region` is missing");
}

#[tokio::test]
async fn nobody_can_end_the_session_of_another() {
    let router = router(guarded());
    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    let by = |key| [("authorization", key), ("mcp-session-id", "shared")];
    assert_eq!(send(&router, "DELETE /mcp", &by("Bearer b"), json!(null)).await.status, 204);
    assert_eq!(send(&router, "POST /mcp", &by("Bearer b"), ping.clone()).await.status, 404);
    assert_eq!(send(&router, "POST /mcp", &by("Bearer a"), ping).await.status, 200);
}

#[tokio::test]
async fn routes_layers_and_an_app_of_your_own() {
    let seen = async |(): (), cx: Ctx| {
        Ok::<_, Error>(json!([
            cx.extension::<u8>(),
            cx.uri().map(|uri| uri.path()),
            cx.headers()["mcp-name"] == "seen"
        ]))
    };
    let server = server()
        .tool(define_tool("seen", seen))
        .layer(Extension(7_u8))
        .route("/n", get(async |Extension(n): Extension<u8>| n.to_string()))
        .mount(|mcp| Router::new().route("/", get(async || "home")).merge(mcp));
    let router = router(server);

    let reply = rpc(&router, "", "tools/call", json!({ "name": "seen" })).await;
    assert_eq!(reply.body["result"]["structuredContent"]["result"], json!([7, "/mcp", true]));
    assert_eq!(send(&router, "GET /n", &[], json!(null)).await.body, 7);
    assert_eq!(send(&router, "GET /n", &[("host", "evil.test")], json!(null)).await.status, 403);
    assert_eq!(send(&router, "GET /", &[("host", "site.test")], json!(null)).await.body, "home");
}

#[test]
fn settings_that_cannot_work_stop_the_start() {
    assert!(
        refusal(server().route("/mcp", get(async || ""))).contains("`/mcp` is the server's own")
    );
    for (options, expected) in [
        (Options::default().secret("short"), "CHAPPLIN_SECRET needs at least 32 bytes"),
        (
            Options::default().allow_origin("example.com"),
            "--allow-origin is `example.com`, but must be like",
        ),
        (
            Options::default().allow_host("https://example.com"),
            "--allow-host is `https://example.com`, but must",
        ),
    ] {
        let error = server().router_with(options).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[tokio::test]
async fn hosts_and_origins_match_exactly_what_is_allowed() {
    let options = Options::default().allow_host("demo.test").allow_host("*.tunnel.test");
    let options = options.allow_origin("https://chat.test").allow_origin("http://localhost:*");
    let router = server().route("/", get(async || "")).router_with(options).unwrap();
    for (header, value, status) in [
        ("host", "127.0.0.1:9", 200),
        ("host", "[::1]:9", 200),
        ("host", "DEMO.test:8443", 200),
        ("host", "a.b.tunnel.test", 200),
        ("host", "eviltunnel.test", 403),
        ("host", "demo.test.evil.test", 403),
        ("host", "localhost.evil.test", 403),
        ("host", "", 403),
        ("origin", "http://localhost", 200),
        ("origin", "http://localhost:6274", 200),
        ("origin", "https://chat.test", 200),
        ("origin", "http://chat.test", 403),
        ("origin", "https://chat.test:8443", 403),
        ("origin", "https://chat.test.evil.test", 403),
        ("origin", "http://127.0.0.1:6274", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(
            send(&router, "GET /", &[(header, value)], json!(null)).await.status,
            status,
            "{header}: {value}"
        );
    }
}

#[tokio::test]
async fn long_lists_come_in_pages() {
    let router =
        router(["c", "a", "b"].into_iter().map(idle).fold(server().page_size(2), Server::tool));
    let list = async |params| rpc(&router, "", "tools/list", params).await.body;

    let first = &list(json!({})).await["result"];
    assert_eq!(
        (&first["tools"][0]["name"], &first["tools"][1]["name"]),
        (&json!("a"), &json!("b"))
    );
    assert_eq!((&first["ttlMs"], &first["cacheScope"]), (&json!(0), &json!("private")));
    let second = &list(json!({ "cursor": first["nextCursor"] })).await["result"];
    assert_eq!((&second["tools"][0]["name"], second.get("nextCursor")), (&json!("c"), None));
    assert_eq!(list(json!({ "cursor": "x" })).await["error"]["code"], -32602);
}

#[tokio::test]
async fn state_crosses_replicas_but_not_callers_arguments_or_secrets() {
    let replica = |secret: &str| {
        let twice = async |_: Value, cx: Ctx| {
            Ok::<_, Error>([cx.confirm("one", "?").await?, cx.confirm("two", "?").await?])
        };
        let server = server().authenticate(verify).tool(define_tool("twice", twice));
        server.router_with(Options::default().secret(secret.repeat(32))).unwrap()
    };
    // A yes to a question that was never put does not count.
    let mut params = json!({ "name": "twice", "arguments": { "x": 1, "y": 2 }, "inputResponses": { "one": { "action": "accept" } } });
    let first = rpc(&replica("s"), "a", "tools/call", params.clone()).await.body["result"].take();
    assert!(first["inputRequests"]["one"].is_object());
    params["requestState"] = first["requestState"].clone();
    params["inputResponses"]["one"]["action"] = "decline".into();
    let state = &rpc(&replica("s"), "a", "tools/call", params).await.body["result"]["requestState"];

    let finish = async |secret, key, arguments| {
        // The answer to `one` is sealed, so this second thought is ignored.
        let answers = json!({ "one": { "action": "accept" }, "two": { "action": "accept" } });
        let params = json!({ "name": "twice", "arguments": arguments, "inputResponses": answers, "requestState": state });
        rpc(&replica(secret), key, "tools/call", params).await.body
    };
    let done = finish("s", "a", json!({ "y": 2, "x": 1 })).await;
    assert_eq!(done["result"]["structuredContent"]["result"], json!([false, true]));
    for (secret, key, x) in [("t", "a", 1), ("s", "b", 1), ("s", "a", 9)] {
        assert_eq!(finish(secret, key, json!({ "x": x, "y": 2 })).await["error"]["code"], -32602);
    }
}

#[tokio::test]
async fn an_older_client_gets_text_for_the_blocks_that_it_does_not_know() {
    fn blocks() -> [Content; 2] {
        let link = ResourceLink::new("logo", "app://logo");
        [link.into(), Content::audio([0], "audio/wav")]
    }
    let tool = async |(): (), _: Ctx| {
        let [link, sound] = blocks();
        let reply: chapplin::Reply = chapplin::Reply::new(());
        Ok::<_, Error>(reply.content(link).content(sound))
    };
    let prompt = async |(): (), _: Ctx| Ok::<_, Error>(blocks().map(PromptMessage::user).to_vec());
    let server = server().tool(define_tool("both", tool));
    let router = router(server.prompt(define_prompt("both", prompt)));

    for (revision, expected) in [
        ("2024-11-05", ["text", "text"]),
        ("2025-03-26", ["text", "audio"]),
        ("2025-06-18", ["resource_link", "audio"]),
    ] {
        let ask = async |method| {
            let params = json!({ "name": "both" });
            let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
            let headers = [("mcp-protocol-version", revision)];
            send(&router, "POST /mcp", &headers, body).await.body["result"].take()
        };
        let (called, got) = (ask("tools/call").await, ask("prompts/get").await);
        for (index, kind) in expected.into_iter().enumerate() {
            assert_eq!(called["content"][index]["type"], kind, "{revision}");
            assert_eq!(got["messages"][index]["content"], called["content"][index]);
        }
        if expected[0] == "text" {
            assert_eq!(called["content"][0]["text"], "logo: app://logo");
        }
    }
}

#[tokio::test]
async fn each_result_names_the_server_to_a_2026_client() {
    let router = router(server().tool(idle("idle")));
    for method in
        ["tools/call", "tools/list", "prompts/list", "resources/list", "resources/templates/list"]
    {
        let params = json!({ "name": "idle" });
        let reply = rpc(&router, "", method, params.clone()).await;
        assert_eq!(
            reply.body["result"]["_meta"]["io.modelcontextprotocol/serverInfo"],
            json!({ "name": "test", "version": "1.0.0" }),
            "{method}"
        );
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let older = send(&router, "POST /mcp", &[], request).await;
        assert_eq!(older.body["result"].as_object().unwrap().get("_meta"), None);
    }
}
