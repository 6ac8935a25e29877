//! Arguments as models send them.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use chapplin::prelude::*;
use chapplin::testing::TestClient;

use crate::corpus::{
    Bounded, Collections, External, Flattened, Operation, Plain, Renamed, Tree, Unions,
};
use crate::support::{client, echo, idle};

pub async fn decoded(client: &TestClient, arguments: Value) -> Value {
    client.call_tool("echo", arguments).await.unwrap().output().unwrap()
}

pub async fn refused(client: &TestClient, arguments: Value) -> String {
    let result = client.call_tool("echo", arguments).await.unwrap();
    assert!(result.is_error(), "{result:?}");
    result.text()
}

#[tokio::test]
async fn json_in_a_string_is_parsed_only_where_no_string_fits() {
    let arguments = json!({
        "window": r#"{"from": "1", "to": 2.0}"#,
        "note": r#"{"a":1}"#,
        "labels": r#"["[1]"]"#,
        "exact": "true",
        "extra": "[1]",
    });
    let input = decoded(&echo::<Plain>(), arguments).await;
    assert_eq!(input["window"], json!({ "from": 1, "to": 2 }));
    assert_eq!(input["note"], r#"{"a":1}"#);
    assert_eq!(input["labels"], json!(["[1]"]));
    assert_eq!(input["exact"], true);
    assert_eq!(input["extra"], "[1]");

    let arguments = json!({ "operation": r#"{"op":"add","n":"7"}"#, "untagged": "7" });
    let input = decoded(&echo::<Unions>(), arguments).await;
    assert_eq!((&input["operation"]["n"], &input["untagged"]), (&json!(7), &json!("7")));
}

#[tokio::test]
async fn null_is_accepted_for_all_that_is_not_required() {
    let window = json!({ "from": 1, "to": 2 });
    let arguments =
        json!({ "window": window, "note": "", "labels": null, "pace": null, "exact": null });
    assert_eq!(decoded(&echo::<Plain>(), arguments).await["exact"], false);
    assert_eq!(decoded(&echo::<Bounded>(), json!({ "unknown": null })).await["stars"], json!(null));

    // A model that fills in every field of a merged union.
    let arguments = json!({ "op": "clear", "n": null, "note": null });
    assert_eq!(decoded(&echo::<Operation>(), arguments).await, json!({ "op": "clear" }));
    let arguments = json!({ "One": null, "Two": [1, 2], "Named": null });
    assert_eq!(decoded(&echo::<External>(), arguments).await, json!({ "Two": [1, 2] }));

    let text = refused(&echo::<Plain>(), json!({ "window": window, "note": null })).await;
    assert_eq!(text, "invalid argument `note`: expected a string, got null");
}

#[tokio::test]
async fn null_reaches_a_type_that_tells_it_from_absence() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Patch {
        #[serde(default = "usual")]
        limit: Option<u8>,
        count: u8,
    }
    fn usual() -> Option<u8> {
        Some(10)
    }
    let client = echo::<Patch>();
    assert_eq!(decoded(&client, json!({ "count": 1 })).await["limit"], 10);
    assert_eq!(
        decoded(&client, json!({ "count": "1", "limit": null })).await["limit"],
        json!(null)
    );
}

#[tokio::test]
async fn an_error_names_the_path_and_what_was_expected() {
    let (bounded, unions) = (echo::<Bounded>(), echo::<Unions>());
    let cases = [
        (&bounded, json!({ "stars": 11 }), "`stars`: expected at most 10, got 11"),
        (&bounded, json!({ "stars": 1.5 }), "`stars`: expected an integer, got 1.5"),
        (&bounded, json!({ "stars": "many" }), r#"`stars`: expected an integer, got "many""#),
        (&bounded, json!({ "code": "天" }), "`code`: expected at least 2 characters, got 1"),
        (&bounded, json!({ "weights": [1, 1, 1] }), "`weights`: expected at most 2 items, got 3"),
        (
            &bounded,
            json!({ "weights": [1, 0.25] }),
            "`weights[1]`: expected at least 0.5, got 0.25",
        ),
        (
            &bounded,
            json!({ "windows": [{ "from": 1 }] }),
            "`windows[0].to`: missing; expected an integer",
        ),
        (
            &bounded,
            json!({ "star": 1 }),
            "`star`: unknown field; expected `stars`, `code`, `weights`, `windows`",
        ),
        (
            &unions,
            json!({ "operation": { "op": "add" } }),
            "`operation.n`: missing; expected an integer",
        ),
        (
            &unions,
            json!({ "operation": { "op": "undo" } }),
            r#"`operation.op`: expected one of "add", "rename", "clear", got "undo""#,
        ),
        (
            &unions,
            json!({ "external": { "Named": { "pace": "warp" } } }),
            r#"`external.Named.pace`: expected one of "steady", "slow", "fast", got "warp""#,
        ),
        (
            &unions,
            json!({ "untagged": [true] }),
            "`untagged[0]`: expected an integer or a string or an object or an array, got true",
        ),
        (
            &echo::<Flattened>(),
            json!({ "id": 1, "from": 1, "to": 2 }),
            r#"`op`: missing; expected one of "add", "rename", "clear""#,
        ),
        (
            &echo::<Tree>(),
            json!({ "name": "a", "next": { "name": "b", "children": [{ "name": 3 }] } }),
            "`next.children[0].name`: expected a string, got 3",
        ),
    ];
    for (client, arguments, expected) in cases {
        assert_eq!(refused(client, arguments).await, format!("invalid argument {expected}"));
    }
}

#[tokio::test]
async fn patterns_keys_and_types_that_parse_themselves_are_checked() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Input {
        #[schemars(regex(pattern = r"^[A-Z]{3}$"))]
        airport: Option<String>,
        #[serde(default)]
        hosts: Vec<Ipv4Addr>,
        #[serde(default)]
        by_id: BTreeMap<u8, bool>,
    }
    let client = echo::<Input>();
    let good = json!({ "airport": "OSL", "hosts": ["192.0.2.1"], "by_id": { "7": true } });
    assert_eq!(decoded(&client, good.clone()).await, good);
    for (arguments, expected) in [
        (
            json!({ "airport": "OSL\n" }),
            r#"`airport`: expected a string that matches `^[A-Z]{3}$`, got "OSL\n""#,
        ),
        (json!({ "hosts": ["192.0.2.1", "x"] }), "`hosts[1]`: invalid IPv4 address syntax"),
        (
            json!({ "by_id": { "300": true } }),
            "`by_id.300`: invalid value: integer `300`, expected u8",
        ),
    ] {
        assert_eq!(refused(&client, arguments).await, format!("invalid argument {expected}"));
    }
}

#[tokio::test]
async fn an_alias_is_checked_as_its_field() {
    let client = echo::<Renamed>();
    let arguments = json!({ "server": "::1", "max": "7", "fallbacks": [{ "address": "::2" }] });
    let input = decoded(&client, arguments).await;
    assert_eq!(
        json!([input["host"], input["limit"], input["fallbacks"][0]["host"]]),
        json!(["::1", 7, "::2"])
    );
    assert_eq!(
        refused(&client, json!({ "host": "::1", "max": 11 })).await,
        "invalid argument `limit`: expected at most 10, got 11"
    );
    assert_eq!(
        refused(&client, json!({ "host": "::1", "server": "::2" })).await,
        "invalid argument `server`: another name for `host`, which is given too"
    );
}

#[tokio::test]
async fn an_integer_passes_53_bits_only_if_its_field_says_so() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Input {
        id: Option<u64>,
        #[schemars(range(max = u64::MAX))]
        hash: Option<u64>,
        #[schemars(range(max = i64::MAX))]
        nanos: Option<i64>,
    }
    let client = echo::<Input>();
    let good = json!({ "id": (1_u64 << 53) - 1, "hash": u64::MAX, "nanos": i64::MIN });
    assert_eq!(decoded(&client, good.clone()).await, good);
    assert_eq!(
        refused(&client, json!({ "id": 1_u64 << 53 })).await,
        "invalid argument `id`: expected at most 9007199254740991, got 9007199254740992"
    );
}

#[tokio::test]
async fn collections_decode_as_serde_json_decodes_them() {
    let arguments = json!({
        "pair": [1, "a"], "triple": [true, false, true], "holes": [1, null], "set": [1, 2],
        "by_name": { "a": { "from": 1, "to": 2 } }, "by_day": { "Tue": 1 }, "initial": "é",
    });
    let by_serde_json = json!(Collections::deserialize(&arguments).unwrap());
    assert_eq!(decoded(&echo::<Collections>(), arguments).await, by_serde_json);
}

#[tokio::test]
async fn an_error_does_not_repeat_a_huge_input() {
    let huge = "x".repeat(1_000_000);
    assert!(refused(&echo::<Bounded>(), json!({ "stars": huge })).await.len() < 200);
    assert!(refused(&echo::<Bounded>(), json!({ huge: 1 })).await.len() < 200);
}

#[tokio::test]
async fn the_deepest_json_is_checked_and_an_endless_check_is_refused() {
    let deep =
        (0..120).fold(json!({ "name": "leaf" }), |next, _| json!({ "name": "", "next": next }));
    assert!(!echo::<Tree>().call_tool("echo", deep).await.unwrap().is_error());

    let endless = json!({ "type": "object", "anyOf": [{ "$ref": "#" }, { "$ref": "#" }] });
    let text = refused(&client(idle("echo").input_schema(endless)), json!({})).await;
    assert_eq!(text, "invalid arguments: too deep or too complex to check");
}

#[tokio::test]
async fn strings_within_strings_cannot_nest_without_end() {
    let nest =
        |depth, inner: Value| (0..depth).fold(inner, |next, _| json!({ "name": "", "next": next }));
    let arguments =
        (0..8).fold(json!({ "name": "leaf" }), |inner, _| nest(120, inner.to_string().into()));
    let text = refused(&echo::<Tree>(), arguments).await;
    assert_eq!(text, "invalid arguments: too deep or too complex to check");
}
