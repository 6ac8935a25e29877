//! Arguments that the schema and the input type disagree about.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::Ipv4Addr;
use std::process::{Command, Stdio};

use chapplin::prelude::*;
use chapplin::testing::TestClient;
use serde::Deserializer;
use serde::de::{DeserializeOwned, Error as _};

use crate::arguments::{decoded, refused};
use crate::corpus::{Pace, Window};
use crate::support::{client, listed};

/// As `support::echo`, for types whose schemas do not describe what they write.
fn echo<T: DeserializeOwned + Serialize + JsonSchema + Send + 'static>() -> TestClient {
    let echo = define_tool("echo", async |input: T, _| Ok::<_, Error>(input));
    client(echo.output_schema(json!({ "type": "object" })))
}

macro_rules! types {
    ($($item:item)*) => {$( #[derive(Deserialize, Serialize, JsonSchema)] $item )*};
}

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(text) => Ok(text.split(',').map(str::to_owned).collect()),
        many => serde_json::from_value(many).map_err(D::Error::custom),
    }
}

fn any_as_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let value = Value::deserialize(from)?;
    Ok(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

fn kilos<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    any_as_text(from)?.replace('k', "000").parse().map_err(D::Error::custom)
}

fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "type": "object" })
}

/// As chrono's, its error does not say what form it wants.
#[derive(Serialize, JsonSchema)]
#[schemars(extend("format" = "date"))]
struct Date(String);

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        let is_date = text.split('-').count() == 3;
        is_date.then_some(Self(text)).ok_or_else(|| D::Error::custom("invalid characters"))
    }
}

#[tokio::test]
async fn keywords_in_strings_have_any_case() {
    types! { struct Input { on: bool, flags: Vec<Option<bool>>, note: String } }
    let client = echo::<Input>();
    assert_eq!(
        decoded(&client, json!({ "on": "True", "flags": [" FALSE", "Null"], "note": "True" }))
            .await,
        json!({ "on": true, "flags": [false, null], "note": "True" })
    );
    for on in [json!("yes"), json!(1), json!("")] {
        refused(&client, json!({ "on": on, "flags": [], "note": "" })).await;
    }
}

#[tokio::test]
async fn a_blank_optional_field_is_absent_unless_its_type_takes_it() {
    types! {
        struct Input {
            limit: Option<u8>,
            pace: Option<Pace>,
            #[serde(default)]
            usual: Pace,
            stops: Option<Vec<String>>,
            window: Option<Window>,
            #[schemars(regex(pattern = "^[A-Z]{3}$"))]
            code: Option<String>,
            host: Option<Ipv4Addr>,
            via: Option<String>,
            #[serde(flatten)]
            when: When,
        }
        struct When { day: Option<Date>, note: Option<String> }
        struct Rows { rows: Vec<When>, id: u8, #[serde(default)] counts: BTreeMap<String, u8> }
    }
    let client = echo::<Input>();
    let names = ["limit", "pace", "usual", "stops", "window", "code", "host", "via", "day", "note"];
    for blank in ["", " ", "null", "NULL", "None", "undefined"] {
        let mut expected = decoded(&client, json!({})).await;
        (expected["via"], expected["note"]) = (blank.into(), blank.into());
        assert_eq!(
            decoded(&client, names.map(|name| (name, blank)).into_iter().collect()).await,
            expected
        );
        assert_eq!(
            decoded(&client, json!({ "host": blank, "via": blank, "note": blank })).await,
            expected
        );
    }

    let client = echo::<Rows>();
    let rows = vec![json!({ "day": "", "note": "" }); 5000];
    let input = decoded(&client, json!({ "rows": rows, "id": 1 })).await;
    assert_eq!(input["rows"][4999], json!({ "day": null, "note": "" }));
    assert_eq!(
        refused(&client, json!({ "rows": [], "id": "" })).await,
        r#"invalid argument `id`: expected an integer, got """#
    );
    refused(&client, json!({ "rows": [], "id": 1, "counts": { "a": "" } })).await;
}

#[tokio::test]
async fn a_blank_that_may_mean_a_variant_is_not_dropped() {
    types! {
        struct Input { packing: Option<Packing> }
        #[serde(rename_all = "lowercase")]
        enum Packing { None, Gzip }
    }
    let client = echo::<Input>();
    assert_eq!(decoded(&client, json!({ "packing": "none" })).await["packing"], "none");
    refused(&client, json!({ "packing": "None" })).await;
}

#[tokio::test]
async fn a_field_that_serde_lets_be_absent_is_not_required() {
    types! {
        struct Input {
            day: Date,
            #[schemars(schema_with = "any_object")]
            overrides: Option<Value>,
            #[schemars(with = "String")]
            note: Note,
            #[serde(deserialize_with = "Option::deserialize")]
            #[schemars(with = "u8")]
            must: Option<u8>,
            #[schemars(with = "Window")]
            raw: Value,
            #[schemars(with = "Window")]
            map: BTreeMap<String, Option<u8>>,
            step: Step,
        }
        #[serde(transparent)]
        struct Note(Option<String>);
        #[serde(tag = "op")]
        enum Step { Go { #[schemars(with = "u8")] speed: Option<u8>, to: u8 } }
    }
    let client = echo::<Input>();
    let schema = &listed(&client).await["inputSchema"];
    assert_eq!(schema["required"], json!(["day", "must", "raw", "map", "step"]));
    assert_eq!(schema["properties"]["raw"]["required"], json!(["from", "to"]));
    assert_eq!(schema["properties"]["map"]["required"], json!(["from", "to"]));
    assert_eq!(schema["properties"]["step"]["oneOf"][0]["required"], json!(["op", "to"]));

    let window = json!({ "from": 1, "to": 2 });
    let good = json!({ "day": "1-1-1", "must": 1, "raw": window, "map": window, "step": { "op": "Go", "to": 1 } });
    assert_eq!(decoded(&client, good.clone()).await["overrides"], json!(null));
    for (name, value) in [("overrides", json!("text")), ("raw", json!({})), ("map", json!({}))] {
        let mut arguments = good.clone();
        arguments[name] = value;
        refused(&client, arguments).await;
    }
}

types! {
    #[derive(Default)]
    #[serde(default)]
    struct Lenient {
        #[serde(deserialize_with = "one_or_many")]
        tags: Vec<String>,
        #[serde(deserialize_with = "one_or_many")]
        #[schemars(length(max = 2), inner(length(max = 5)))]
        few: Vec<String>,
        #[serde(deserialize_with = "any_as_text")]
        #[schemars(length(max = 3))]
        id: String,
        #[serde(deserialize_with = "kilos")]
        size: u32,
        #[serde(deserialize_with = "kilos")]
        #[schemars(range(max = 10))]
        small: u32,
        name: String,
        #[schemars(extend("enum" = ["a", "b"]))]
        letter: String,
        #[schemars(extend("enum" = [1, 2]))]
        level: u8,
        colour: Option<Colour>,
        either: Option<Either>,
    }
    enum Colour { /** Like blood. */ #[serde(alias = "crimson")] Red, #[serde(other)] Unknown }
    #[serde(untagged)]
    enum Either { Text { n: String }, Number { #[schemars(range(max = 10))] n: u8 } }
    struct Outer { rows: Vec<Inner>, #[serde(flatten)] inner: Inner }
    struct Inner { #[serde(alias = "labels", deserialize_with = "one_or_many")] tags: Vec<String> }
}

#[tokio::test]
async fn a_fields_own_reader_decides_what_it_takes() {
    let client = echo::<Lenient>();
    assert_eq!(listed(&client).await["inputSchema"]["properties"]["tags"]["type"], "array");
    for (name, given, expected) in [
        ("tags", json!("red,blue"), json!(["red", "blue"])),
        ("tags", json!(r#"["red"]"#), json!(["red"])),
        ("few", json!("red"), json!(["red"])),
        ("id", json!(7), json!("7")),
        ("size", json!("2k"), json!(2000)),
        ("colour", json!("crimson"), json!("Red")),
        ("colour", json!("mauve"), json!("Unknown")),
    ] {
        assert_eq!(decoded(&client, json!({ name: given })).await[name], expected);
    }

    let client = echo::<Outer>();
    let expected = json!({ "rows": [{ "tags": ["a"] }, { "tags": ["b"] }], "tags": ["c"] });
    let rows = json!([{ "tags": "a" }, { "labels": "b" }]);
    assert_eq!(decoded(&client, json!({ "rows": rows, "tags": "c" })).await, expected);
    assert_eq!(decoded(&client, json!({ "rows": rows, "labels": ["c"] })).await, expected);
}

#[tokio::test]
async fn a_lenient_reader_is_no_way_past_a_bound() {
    let client = echo::<Lenient>();
    for (name, given, expected) in [
        ("few", json!("a,b,c"), r#"`few`: expected an array, got "a,b,c""#),
        ("few", json!("purple"), r#"`few`: expected an array, got "purple""#),
        ("id", json!(1234), "`id`: expected a string, got 1234"),
        ("small", json!("11"), "`small`: expected at most 10, got 11"),
        ("small", json!("1k"), r#"`small`: expected an integer, got "1k""#),
        ("size", json!("big"), r#"`size`: expected an integer, got "big""#),
        ("name", json!(7), "`name`: expected a string, got 7"),
        ("letter", json!("c"), r#"`letter`: expected one of "a", "b", got "c""#),
        ("level", json!(3), "`level`: expected one of 1, 2, got 3"),
        ("either", json!({ "n": 99 }), "`either.n`: expected a string, got 99"),
    ] {
        for arguments in [json!({ name: given }), json!({ name: given, "tags": "red" })] {
            assert_eq!(refused(&client, arguments).await, format!("invalid argument {expected}"));
        }
    }
    assert_eq!(
        refused(&client, json!({ "tags": "red", "small": 11 })).await,
        "invalid argument `small`: expected at most 10, got 11"
    );
}

#[tokio::test]
async fn the_error_of_a_date_names_its_form() {
    types! {
        struct Input { days: Option<Vec<Date>>, #[serde(flatten)] until: Until }
        struct Until { last: Option<Date> }
    }
    let client = echo::<Input>();
    assert_eq!(
        refused(&client, json!({ "days": ["01/02/2026"] })).await,
        "invalid argument `days[0]`: invalid characters; expected a date, such as 2030-01-31"
    );
    assert_eq!(
        refused(&client, json!({ "last": "01/02/2026" })).await,
        "invalid arguments: invalid characters; `last` takes a date, such as 2030-01-31"
    );
}

#[tokio::test]
async fn a_reader_that_relies_on_its_schema_may_panic_without_harm() {
    fn text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
        Ok(Value::deserialize(from)?.as_str().unwrap()[..2].to_owned())
    }
    types! {
        struct Input {
            #[serde(deserialize_with = "text", alias = "code")]
            #[schemars(length(min = 2))]
            id: String,
            by_pace: Option<BTreeMap<Pace, u8>>,
        }
    }
    let client = echo::<Input>();
    assert!(
        listed(&client).await["inputSchema"]["properties"]["by_pace"]["properties"].is_object()
    );
    assert_eq!(decoded(&client, json!({ "id": "abc" })).await["id"], "ab");
    assert_eq!(
        refused(&client, json!({ "id": 12 })).await,
        "invalid argument `id`: expected a string, got 12"
    );
}

/// The guard needs only std, so it compiles alone in a moment, where a server would take minutes.
#[test]
fn the_guard_is_silent_and_survives_under_both_panic_strategies() {
    let guard = concat!(env!("CARGO_MANIFEST_DIR"), "/src/runtime/schema/guard.rs");
    let program = format!(
        r#"#[path = {guard:?}] mod guard;
        fn main() {{
            print!("{{:?}}", [guard::contain(|| panic!("inside")), guard::contain(|| 7)]);
            println!();
            panic!("outside");
        }}"#
    );
    let folder = tempfile::tempdir().unwrap();
    for strategy in ["panic=abort", "panic=unwind"] {
        let binary = folder.path().join("guard");
        let mut rustc = Command::new("rustc");
        rustc.args(["-", "--edition=2024", "-C", strategy, "-o"]).arg(&binary);
        let mut rustc = rustc.stdin(Stdio::piped()).spawn().unwrap();
        rustc.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
        assert!(rustc.wait().unwrap().success());

        let output = Command::new(binary).current_dir(&folder).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "[None, Some(7)]");
        assert!(stderr.contains("outside") && !stderr.contains("inside"), "{stderr}");
    }
}
