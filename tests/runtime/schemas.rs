//! The schemas that hosts are shown.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};

use chapplin::prelude::*;
use futures::executor::block_on;

use crate::corpus::{self, Flattened, Keys, Numbers, Operation, Plain, Renamed, Tree};
use crate::support::{client, echo, idle, judge, listed, refusal, server};

/// Calls `visit` with each keyword of a schema and of those within it.
fn keywords(schema: &Value, visit: &mut dyn FnMut(&str, &Value)) {
    let schema = schema.as_object().unwrap_or_else(|| panic!("{schema} is a boolean schema"));
    for (keyword, value) in schema {
        visit(keyword, value);
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs", Value::Object(all)) => {
                all.values().for_each(|s| keywords(s, visit))
            }
            ("oneOf" | "anyOf" | "allOf" | "prefixItems", Value::Array(all)) => {
                all.iter().for_each(|s| keywords(s, visit));
            }
            ("additionalProperties" | "unevaluatedProperties", Value::Bool(false)) => {}
            ("items" | "additionalProperties" | "unevaluatedProperties", inner) => {
                keywords(inner, visit)
            }
            _ => {}
        }
    }
}

#[tokio::test]
async fn no_schema_has_what_hosts_refuse() {
    for (name, client, _) in corpus::all() {
        let tool = listed(&client).await;
        for side in ["inputSchema", "outputSchema"] {
            let schema = &tool[side];
            assert_eq!(schema["type"], "object", "{name}");
            assert!(schema["properties"].is_object(), "{name}");
            assert!(
                ["oneOf", "anyOf", "allOf"].iter().all(|union| schema.get(union).is_none()),
                "{name}"
            );
            keywords(schema, &mut |keyword, value| {
                assert!(
                    !["$schema", "nullable", "$aliases", "$keys", "$form", "$typeRange"]
                        .contains(&keyword)
                        && (keyword != "format" || value == "ipv4" || value == "ipv6"),
                    "{name} has {keyword}"
                );
                assert!(
                    keyword != "$ref" || ["Tree", "Unions", "Nested"].contains(&name),
                    "{name} has a $ref"
                );
                if side == "inputSchema" && ["type", "enum", "default"].contains(&keyword) {
                    assert!(
                        !value.to_string().contains("null")
                            || (keyword == "type" && value == "null"),
                        "{name} has {keyword}: {value}"
                    );
                }
            });
        }
    }
}

#[tokio::test]
async fn an_input_is_inline_and_plain() {
    let byte = json!({ "type": "integer", "minimum": 0, "maximum": 255 });
    let expected = json!({
        "type": "object",
        "properties": {
            "window": { "type": "object", "properties": { "from": byte, "to": byte }, "required": ["from", "to"] },
            "note": { "type": "string" },
            "labels": { "type": "array", "items": { "type": "string" } },
            "pace": {
                "type": "string",
                "enum": ["steady", "slow", "fast"],
                "description": "The pace of the trip.\n\nHow fast to go.\n\n- `slow`: Take your time.\n- `fast`: Hurry.",
            },
            "exact": { "type": "boolean", "default": false },
            "extra": {},
            "format": { "type": "string" },
        },
        "required": ["window", "note"],
    });
    assert_eq!(listed(&echo::<Plain>()).await["inputSchema"], expected);
}

#[tokio::test]
async fn a_number_has_a_range_that_javascript_can_carry() {
    let schema = &listed(&echo::<Numbers>()).await["inputSchema"]["properties"];
    let range = |name: &str| json!([schema[name]["minimum"], schema[name]["maximum"]]);
    let safe = 9_007_199_254_740_991_i64;
    assert_eq!(range("offset"), json!([i32::MIN, i32::MAX]));
    assert_eq!(range("big"), json!([-safe, safe]));
    assert_eq!(range("total"), json!([0, safe]));
    assert_eq!(range("serial"), json!([1, safe]));
    assert_eq!(range("overstated"), json!([0, 255]));
    assert_eq!(range("ratio"), json!([-3.4e38, 3.4e38]));
}

#[tokio::test]
async fn a_map_names_its_keys() {
    let schema = &listed(&echo::<Keys>()).await["inputSchema"]["properties"];
    let byte = json!({ "type": "integer", "minimum": 0, "maximum": 255 });
    assert_eq!(
        schema["by_pace"],
        json!({
            "type": "object",
            "properties": { "slow": byte, "steady": byte, "fast": byte },
            "additionalProperties": false,
        })
    );
    assert_eq!(
        schema["by_byte"]["patternProperties"],
        json!({ r"^(0|[1-9]\d{0,1}|[1-1]\d{2}|2[0-4]\d{1}|25[0-5])$": { "type": "boolean" } })
    );
}

#[tokio::test]
async fn an_alias_is_not_published_and_an_unknown_format_is_told_in_words() {
    let schema = &listed(&echo::<Renamed>()).await["inputSchema"];
    assert!(!schema.to_string().contains("server"), "{schema}");
    assert_eq!(
        schema["properties"]["host"],
        json!({ "type": "string", "description": "An IPv4 or IPv6 address." })
    );
}

#[test]
fn asking_a_type_about_itself_never_calls_the_handler() {
    static CALLS: AtomicU8 = AtomicU8::new(0);
    let handler = |_: BTreeMap<String, Value>, _| {
        CALLS.fetch_add(1, Ordering::Relaxed);
        async { Ok::<_, Error>(()) }
    };
    let client = client(define_tool("any", handler));
    block_on(client.call_tool("any", json!({}))).unwrap();
    assert_eq!(CALLS.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn an_output_keeps_null_and_follows_what_is_serialized() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Report {
        rows: Option<usize>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        notes: Vec<String>,
    }
    let schema = &listed(&echo::<Report>()).await["outputSchema"];
    assert_eq!(schema["properties"]["rows"], json!({ "type": ["integer", "null"], "minimum": 0 }));
    assert_eq!(schema["required"], json!(["rows"]));
}

#[tokio::test]
async fn no_arguments_still_have_properties() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Braces {}
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Unit;

    for client in [echo::<()>(), echo::<Braces>(), echo::<Unit>()] {
        assert_eq!(
            listed(&client).await["inputSchema"],
            json!({ "type": "object", "properties": {} })
        );
        for arguments in [json!(null), json!({}), json!({ "unasked": 1 })] {
            assert!(!client.call_tool("echo", arguments).await.unwrap().is_error());
        }
    }
}

#[tokio::test]
async fn a_root_union_is_merged_and_explained() {
    let schema = &listed(&echo::<Operation>()).await["inputSchema"];
    assert_eq!(schema["required"], json!(["op"]));
    assert_eq!(
        schema["properties"]["op"],
        json!({ "type": "string", "enum": ["add", "rename", "clear"] })
    );
    assert_eq!(schema["properties"]["n"]["anyOf"][1], json!({ "type": "string" }));
    assert_eq!(
        schema["description"],
        "One of these forms:\n\
         - `op`: \"add\", `n`, `note` (optional). Adds a number.\n\
         - `op`: \"rename\", `n`\n\
         - `op`: \"clear\""
    );

    let schema = &listed(&echo::<Flattened>()).await["inputSchema"];
    assert_eq!(schema["required"], json!(["id", "from", "to", "op"]));
}

#[tokio::test]
async fn only_recursion_uses_definitions() {
    let schema = &listed(&echo::<Tree>()).await["inputSchema"];
    let text = schema.to_string();
    assert!(text.contains(r##""$ref":"#/$defs/Tree""##), "{text}");
    assert_eq!(schema["$defs"]["Tree"]["required"], json!(["name"]));
}

#[tokio::test]
async fn written_schemas_pass_untouched_and_are_enforced() {
    let input = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": { "any": true, "n": { "$ref": "#/$defs/even" } },
        "$defs": { "even": { "type": ["integer", "null"], "format": "int32", "multipleOf": 2 } },
    });
    let output = json!({ "type": "object", "required": ["n"] });
    let tool = define_tool("raw", async |input: Value, _| Ok::<_, Error>(input));
    let client = client(tool.input_schema(input.clone()).output_schema(output.clone()));

    let tool = listed(&client).await;
    assert_eq!((&tool["inputSchema"], &tool["outputSchema"]), (&input, &output));
    let call = async |arguments| client.call_tool("raw", arguments).await.unwrap();
    assert_eq!(call(json!({ "n": "4" })).await.to_json()["structuredContent"], json!({ "n": 4 }));
    assert_eq!(
        call(json!({ "n": 3 })).await.text(),
        "invalid argument `n`: expected a multiple of 2, got 3"
    );
}

#[test]
fn an_input_that_is_no_object_names_its_tool() {
    let server = server()
        .tool(define_tool("list", async |_: Vec<u8>, _| Ok::<_, Error>(())))
        .tool(define_tool("pace", async |_: corpus::Pace, _| Ok::<_, Error>(())))
        .tool(idle("raw").input_schema(json!({ "type": "string" })))
        .tool(idle("rows").output_schema(json!({ "type": "array" })));
    let refusal = refusal(server);
    let lines: Vec<_> = refusal.lines().collect();
    assert!(lines[0].starts_with("the tool `list` has an input that cannot be a JSON object"));
    assert!(lines[1].starts_with("the tool `pace` has an input that cannot be a JSON object"));
    assert_eq!(
        lines[2],
        r#"the tool `raw` needs `"type": "object"` at the root of its input schema"#
    );
    assert_eq!(
        lines[3],
        r#"the tool `rows` needs `"type": "object"` at the root of its output schema"#
    );
}

#[tokio::test]
async fn null_is_published_where_it_differs_from_absence() {
    fn present<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Option<bool>>, D::Error> {
        Option::deserialize(from).map(Some)
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Patch {
        /// Null clears it.
        #[serde(default, deserialize_with = "present")]
        done: Option<Option<bool>>,
        #[schemars(extend("x-nullable" = true))]
        marked: Option<bool>,
        /// Null if unknown.
        plain: Option<bool>,
    }
    let tool = listed(&echo::<Patch>()).await;
    let nullable = json!([{ "type": "boolean" }, { "type": "null" }]);
    assert_eq!(
        tool["inputSchema"]["properties"],
        json!({
            "done": { "description": "Null clears it.", "anyOf": nullable },
            "marked": { "anyOf": nullable },
            "plain": { "description": "Null if unknown.", "type": "boolean" },
        })
    );
    assert!(!tool.to_string().contains("x-nullable"));
}

#[tokio::test]
async fn a_pattern_that_hosts_cannot_compile_is_a_sentence_and_is_enforced() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Input {
        #[schemars(regex(pattern = r"^\p{L}+$"))]
        city: Option<String>,
        #[schemars(inner(regex(pattern = "^(?!x)")))]
        ahead: Option<Vec<String>>,
        #[schemars(regex(pattern = r"^(?<year>\d+)$"))]
        named: Option<String>,
        #[schemars(contains(pattern = "a-b"))]
        escaped: Option<String>,
        #[schemars(regex(pattern = r"^[\w\-]+\.\(?=\\p$"))]
        plain: Option<String>,
    }
    let client = echo::<Input>();
    let tool = listed(&client).await;
    for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
        assert_eq!(schema.to_string().matches(r#""pattern":"#).count(), 1, "{schema}");
        assert!(schema["properties"]["plain"]["pattern"].is_string());
        let description = &schema["properties"]["city"]["description"];
        assert_eq!(description, r"Must match the regular expression `^\p{L}+$`.");
    }
    for (city, is_error) in [("Tromsø", false), ("R2", true)] {
        let result = client.call_tool("echo", json!({ "city": city })).await.unwrap();
        assert_eq!(result.is_error(), is_error);
    }
}

#[tokio::test]
async fn every_schema_is_valid_under_the_meta_schema() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Nothing();
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Clash {
        from: u8,
        #[serde(flatten)]
        window: corpus::Window,
        nothing: Nothing,
    }
    let mut schemas = Vec::new();
    for client in corpus::all().into_iter().map(|(_, client, _)| client).chain([echo::<Clash>()]) {
        let tool = listed(&client).await;
        schemas.extend([tool["inputSchema"].clone(), tool["outputSchema"].clone()]);
    }
    assert_eq!(schemas.last().unwrap()["required"], json!(["from", "to", "nothing"]));
    let meta = json!({ "$ref": "https://json-schema.org/draft/2020-12/schema" });
    let verdicts = judge("schemas", &[(meta, &schemas)]).remove(0).unwrap();
    for (schema, is_valid) in schemas.iter().zip(verdicts) {
        assert!(is_valid, "{schema}");
    }
}

#[tokio::test]
async fn a_decimal_is_published_as_a_string_and_read_from_a_number_too() {
    fn decimal(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "number"], "pattern": r"^-?\d+(\.\d+)?([eE]\d+)?$" })
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Input {
        #[schemars(schema_with = "decimal")]
        price: Value,
    }
    let client = echo::<Input>();
    assert_eq!(listed(&client).await["inputSchema"]["properties"]["price"]["type"], "string");
    assert!(!client.call_tool("echo", json!({ "price": 1.5 })).await.unwrap().is_error());
}

#[tokio::test]
async fn a_header_annotation_that_would_lose_the_tool_is_left_out() {
    let field = |kind: &str, header: &str| json!({ "type": kind, "x-mcp-header": header });
    let properties = json!({
        "region": field("string", "Region"),
        "nested": { "type": "object", "properties": { "n": field("integer", "Count") } },
        "twice": field("string", "REGION"),
        "float": field("number", "Float"),
        "spaced": field("string", "Two words"),
        "empty": field("string", ""),
        "list": { "type": "array", "items": field("string", "Item") },
    });
    let tool = idle("t").input_schema(json!({ "type": "object", "properties": properties }));
    let published = &listed(&client(tool)).await["inputSchema"]["properties"];
    assert_eq!(published["region"], properties["region"]);
    assert_eq!(published["nested"], properties["nested"]);
    assert_eq!(published.to_string().matches("x-mcp-header").count(), 2, "{published}");
}

#[tokio::test]
async fn an_f32_keeps_its_own_digits_and_an_f64_all_of_its() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Rain {
        #[serde(default = "tenth")]
        millimetres: f32,
        nested: BTreeMap<u8, Vec<Option<(f32, f64)>>>,
        #[serde(flatten)]
        unit: Unit,
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    enum Unit {
        Inch { scale: f32 },
    }
    fn tenth() -> f32 {
        0.1
    }
    let client = echo::<Rain>();
    let rain = json!({
        "millimetres": 0.1,
        "nested": { "1": [[3.3, f64::from(0.1_f32)], null] },
        "Inch": { "scale": 25.4 },
    });
    let result = client.call_tool("echo", rain.clone()).await.unwrap();
    assert_eq!(result.to_json()["structuredContent"], rain);
    assert_eq!(result.text(), rain.to_string());
    assert_eq!(listed(&client).await["inputSchema"]["properties"]["millimetres"]["default"], 0.1);
}
