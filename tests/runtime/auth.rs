//! API keys, and the scopes of tools.

use chapplin::axum::body::{Body, to_bytes};
use chapplin::axum::http::Request;
use chapplin::prelude::*;
use chapplin::testing::TestClient;
use chapplin::{ApiKeys, Identity, Options, Server};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tower_service::Service;

use crate::support::{idle, refusal, server};

const ADA: &str = "ada-0123456789abcdef==";
const BOB: &str = "bob-0123456789abcdef";

fn guarded() -> Server {
    let text = format!("\u{feff}ada={ADA} read write\r\n bob={BOB} read,\n");
    let whoami = define_tool("whoami", async |(): (), cx: Ctx| {
        let caller = cx.identity().unwrap();
        Ok::<_, Error>(format!("{} {:?}", caller.subject(), caller.scopes()))
    });
    let server = server().authenticate(text.parse::<ApiKeys>().unwrap());
    let write = idle("write").scopes(["read", "write"]);
    server.tool(whoami).tool(write)
}

/// The tool's text, or the status of the refusal.
async fn call(client: TestClient, tool: &str) -> Result<String, Option<u16>> {
    let result = client.call_tool(tool, ()).await;
    result.map(|it| it.text()).map_err(|error| error.status())
}

#[tokio::test]
async fn a_key_names_its_caller_in_either_header() {
    let client = guarded().test_client();
    let bearer = client.header("authorization", &format!("bearer {ADA}"));
    let ada = call(bearer.clone(), "whoami").await;
    assert_eq!(ada.unwrap(), r#"ada ["read", "write"]"#);
    let bob = call(bearer.header("x-api-key", BOB), "whoami").await;
    assert_eq!(bob.unwrap(), r#"bob ["read"]"#);
}

#[tokio::test]
async fn a_key_that_is_nearly_right_is_refused() {
    let client = guarded().test_client();
    assert_eq!(call(client.clone(), "whoami").await, Err(Some(401)));
    let (longer, upper) = (format!("{BOB}0"), BOB.to_uppercase());
    for key in ["", "bob", &BOB[..19], &BOB[1..], &longer, &upper] {
        let caller = client.header("x-api-key", key);
        assert_eq!(call(caller, "whoami").await, Err(Some(401)), "{key}");
    }
    let keyless = server().authenticate(ApiKeys::new()).test_client();
    assert_eq!(call(keyless.header("x-api-key", ""), "x").await, Err(Some(401)));
}

#[test]
fn a_faulty_list_is_located_and_never_quoted() {
    for (text, expected) in [
        (" ,\n".to_owned(), "there are no API keys"),
        (BOB.to_owned(), "entry 1: write `NAME=KEY`"),
        (format!("={BOB}"), "entry 1: write `NAME=KEY`"),
        (ADA.to_owned(), "entry 1: an API key needs at least 16"),
        (format!("a={ADA},b=short"), "entry 2: an API key needs"),
        (format!("a={ADA}é"), "entry 1: an API key needs"),
        (format!("a={ADA} b={BOB}"), "entry 1: put a comma"),
        (format!("a={BOB},b={BOB}"), "entry 2: an API key is listed twice"),
    ] {
        let error = text.parse::<ApiKeys>().unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text}: {error}");
        assert!(!error.contains("0123"), "{error}");
    }
    let unset = ApiKeys::from_env("NO_SUCH_KEYS").unwrap_err().to_string();
    assert!(unset.starts_with("NO_SUCH_KEYS: there are no API keys"));
    let keys = ApiKeys::new().key(ADA, Identity::new("ada")).unwrap();
    assert_eq!(format!("{keys:?}"), r#"ApiKeys(["ada"])"#);
}

#[tokio::test]
async fn a_verifier_that_could_not_be_made_lets_nobody_in() {
    let keyless = || server().authenticate(ApiKeys::from_env("NO_SUCH_KEYS"));
    assert!(refusal(keyless()).starts_with("NO_SUCH_KEYS: "));
    assert_eq!(call(keyless().test_client(), "x").await, Err(Some(503)));
}

#[tokio::test]
async fn a_tool_needs_all_of_its_scopes() {
    let client = guarded().test_client();
    assert_eq!(call(client.header("x-api-key", ADA), "write").await.unwrap(), "");
    assert_eq!(call(client.header("x-api-key", BOB), "write").await, Err(Some(403)));
    let writer = client.identity(Identity::new("eve").with_scopes(["write"]));
    assert_eq!(call(writer, "write").await, Err(Some(403)));
}

#[tokio::test]
async fn scopes_hold_without_a_verifier_and_for_a_tool_that_comes_late() {
    let open = server().tool(idle("write").scopes(["write"])).test_client();
    let text = call(open, "write").await.unwrap();
    assert!(text.contains("nothing verifies callers"), "{text}");

    let late = guarded().before_tools_list(async |cx: Ctx| {
        cx.server().add_tool(idle("late").scopes(["write"])).unwrap();
    });
    let text = call(late.test_client().header("x-api-key", BOB), "late").await;
    assert_eq!(text, Err(Some(403)));

    let error = refusal(server().tool(idle("write").scopes(["read write"])));
    assert!(error.contains(r#"`write` needs the scope "read write", but"#));
}

#[tokio::test]
async fn no_spelling_of_a_call_gets_around_a_scope() {
    let mut router = guarded().router_with(Options::default()).unwrap();
    let call = |rest: &str| format!(r#"{{"jsonrpc":"2.0","id":1,{rest}}}"#);
    let plain = call(r#""method":"tools/call","params":{"name":"write"}"#);
    let escaped = call(r#""method":"tools\/call","params":{"name":"\u0077rite"}"#);
    let twice = call(r#""method":"tools/call","params":{"name":"x","name":"write"}"#);
    let batch = format!("[{plain}]");
    for (body, challenged) in [(plain, true), (escaped, true), (twice, false), (batch, false)] {
        let request = Request::post("/mcp")
            .header("host", "localhost")
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("x-api-key", BOB)
            .body(Body::from(body.clone()));
        let (head, reply) = router.call(request.unwrap()).await.unwrap().into_parts();
        if challenged {
            let challenge = r#"Bearer error="insufficient_scope", scope="read write""#;
            assert_eq!(head.status, 403);
            assert_eq!(head.headers["www-authenticate"], challenge);
        }
        let reply = to_bytes(reply, usize::MAX).await.unwrap();
        let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let result = reply.get("result");
        assert!(result.is_none_or(|it| it["isError"] == true), "{body}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(64)
    })]

    #[test]
    fn any_visible_key_without_a_comma_is_read_as_written(key in "[!-+\\--~]{16,48}") {
        let keys: ApiKeys = format!("ada={key} read").parse().unwrap();
        let client = server().authenticate(keys).tool(idle("x")).test_client();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let status = |key: &str| runtime.block_on(call(client.header("x-api-key", key), "x")).err();
        prop_assert_eq!(status(&key), None);
        prop_assert_eq!(status(&key[1..]), Some(Some(401)));
    }
}

#[cfg(feature = "oauth")]
#[tokio::test]
async fn a_public_tool_needs_no_key_and_opens_no_other() {
    let client = guarded().tool(idle("status").allow_anonymous()).test_client();
    assert!(call(client.clone(), "status").await.is_ok());
    assert_eq!(call(client.clone(), "whoami").await, Err(Some(401)));
    assert_eq!(call(client.header("x-api-key", "wrong"), "status").await, Err(Some(401)));

    let both = server().tool(idle("write").allow_anonymous().scopes(["write"]));
    assert!(refusal(both).contains("both `scopes` and `allow_anonymous`"));
}
