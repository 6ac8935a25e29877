//! Seeded property tests of arguments and URIs.

use chapplin::prelude::*;
use futures::executor::block_on;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::corpus;
use crate::support::{listed, server};

pub fn for_all<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&values, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Any JSON. Its keys and strings are mostly words of `schema`, so that it gets past the first check.
fn any_json(schema: &Value) -> BoxedStrategy<Value> {
    let text = schema.to_string();
    let words: Vec<_> = text
        .split('"')
        .skip(1)
        .step_by(2)
        .map(str::to_owned)
        .collect();
    let word = prop_oneof![4 => select(words), 1 => ".{0,4}"].boxed();
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-2..300).prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        word.clone().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(word.clone(), inner.clone(), 0..5).prop_map(|map| json!(map)),
            inner.prop_map(|value| value.to_string().into()),
        ]
    })
    .boxed()
}

/// Values that fit a published schema, written from the JSON Schema rules alone.
fn fitting(schema: &Value, root: &Value, depth: u32) -> BoxedStrategy<Value> {
    let within = |schema: &Value| fitting(schema, root, depth + 1);
    let count = |keyword, usual| schema[keyword].as_u64().map_or(usual, |n| n as usize);
    if let Some(target) = schema["$ref"].as_str() {
        return within(root.pointer(&target[1..]).unwrap());
    }
    if let Some(values) = schema
        .get("const")
        .map(|one| vec![one.clone()])
        .or(schema["enum"].as_array().cloned())
    {
        return select(values).boxed();
    }
    if let Some(branches) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return Union::new(branches.iter().map(within)).boxed();
    }
    match schema["type"].as_str() {
        Some("boolean") => any::<bool>().prop_map(Value::from).boxed(),
        Some("integer") => {
            let low = schema["minimum"].as_i64().unwrap_or(i64::MIN);
            let high = schema["maximum"].as_i64().unwrap_or(i64::MAX);
            let as_float = (low.max(-9)..=high.min(9)).prop_map(|n| json!(n as f64));
            prop_oneof![
                Just(json!(low)),
                Just(json!(high)),
                (low..=high).prop_map(Value::from),
                as_float
            ]
            .boxed()
        }
        Some("number") => (schema["minimum"].as_f64().unwrap_or(-1e9)..1e9)
            .prop_map(Value::from)
            .boxed(),
        Some("string") => {
            let text = vec(any::<char>(), count("minLength", 0)..=count("maxLength", 5));
            text.prop_map(|text| String::from_iter(text).into()).boxed()
        }
        Some("array") if depth > 6 && count("minItems", 0) == 0 => Just(json!([])).boxed(),
        Some("array") => match schema["prefixItems"].as_array() {
            Some(items) => items
                .iter()
                .map(within)
                .collect::<Vec<_>>()
                .prop_map(Value::from)
                .boxed(),
            None => {
                let most = if schema["uniqueItems"] == true {
                    1
                } else {
                    count("maxItems", 3)
                };
                vec(within(&schema["items"]), count("minItems", 0)..=most)
                    .prop_map(Value::from)
                    .boxed()
            }
        },
        Some("object") => {
            let required = |name: &str| {
                schema["required"]
                    .as_array()
                    .is_some_and(|all| all.contains(&json!(name)))
            };
            let named = schema["properties"].as_object().into_iter().flatten();
            let named = named.filter(|(name, _)| depth <= 6 || required(name));
            let named = named.map(|(name, inner)| (name.clone(), inner, required(name)));
            let others = schema
                .get("additionalProperties")
                .filter(|inner| inner.is_object());
            let fields = named.chain(others.map(|inner| ("other".to_owned(), inner, false)));
            let fields = fields.map(|(name, inner, required)| {
                (within(inner), any::<bool>()).prop_map(move |(value, keep)| {
                    (required || keep).then(|| (name.clone(), value))
                })
            });
            fields
                .collect::<Vec<_>>()
                .prop_map(|fields| Value::from_iter(fields.into_iter().flatten()))
                .boxed()
        }
        _ => any_json(root),
    }
}

#[test]
fn any_arguments_get_an_answer_and_never_a_panic() {
    for (name, client, _) in corpus::all() {
        let schema = &block_on(listed(&client))["inputSchema"];
        // Arguments that fit, with one part replaced by anything.
        let cases = (
            fitting(schema, schema, 0),
            any_json(schema),
            vec(0..8usize, 0..4),
        );
        for_all(200, cases, |(mut arguments, noise, path)| {
            let part = path
                .into_iter()
                .fold(&mut arguments, |value, step| match value {
                    Value::Object(map) if !map.is_empty() => {
                        let step = step % map.len();
                        value
                            .as_object_mut()
                            .unwrap()
                            .values_mut()
                            .nth(step)
                            .unwrap()
                    }
                    Value::Array(items) if !items.is_empty() => {
                        let step = step % items.len();
                        &mut value[step]
                    }
                    _ => value,
                });
            *part = noise;
            let arguments = if arguments.is_object() {
                arguments
            } else {
                json!({ "n": arguments })
            };
            let result = block_on(client.call_tool("echo", arguments)).unwrap();
            let text = result.text();
            // A number beyond `f32` decodes to infinity, which has no JSON to be echoed as.
            let overflow = text.contains("output field `ratio`");
            assert!(
                !result.is_error() || text.starts_with("invalid argument") || overflow,
                "{name}: {text}"
            );
        });
    }
}

#[test]
fn what_fits_the_published_schema_is_accepted() {
    for (name, client, _) in corpus::all().into_iter().filter(|(.., exact)| *exact) {
        let schema = &block_on(listed(&client))["inputSchema"];
        for_all(200, fitting(schema, schema, 0), |arguments| {
            let result = block_on(client.call_tool("echo", arguments)).unwrap();
            assert!(!result.is_error(), "{name}: {}", result.text());
        });
    }
}

#[test]
fn any_text_survives_a_uri() {
    let read = async |variables: Value, _| Contents::json(&variables);
    let client = server()
        .resource(define_resource("r", "x://a/{one}/b/{+many}{?q}", read))
        .test_client();
    for_all(300, (".{1,8}", ".{1,8}", ".{0,8}"), |(one, many, q)| {
        let [a, b, c] = [&one, &many, &q].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
        let contents = block_on(client.read_resource(&format!("x://a/{a}/b/{b}/z?q={c}"))).unwrap();
        let variables: Value = serde_json::from_slice(contents[0].as_bytes()).unwrap();
        assert_eq!(
            variables,
            json!({ "one": one, "many": format!("{many}/z"), "q": q })
        );
    });
}

#[test]
fn any_template_is_refused_or_can_be_asked() {
    let template = r"x:([a/.(\[\\天%]|\{[+?]?[ab](,c)?\}|[{}]){0,6}";
    for_all(
        500,
        (template, "x:[a/?&=%2F天]{0,8}"),
        |(template, uri)| {
            let read = async |(): (), _| Ok::<_, Error>(Contents::text(""));
            let client = server()
                .resource(define_resource("r", template, read))
                .test_client();
            if let Err(error) = block_on(client.read_resource(&uri)) {
                let refused = error
                    .to_string()
                    .starts_with("the resource `r` has a broken URI template");
                assert!(refused || error.code() == Some(-32002), "{error}");
            }
        },
    );
}
