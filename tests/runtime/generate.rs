//! Seeded values for property tests.

use chapplin::prelude::*;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::{Union, ValueTree};
use proptest::string::string_regex;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// The same `count` values in every run.
pub fn samples<S: Strategy>(count: usize, values: S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    let sample = |_| values.new_tree(&mut runner).unwrap().current();
    (0..count).map(sample).collect()
}

pub fn for_all<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&values, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Any JSON. Its keys and strings are mostly words of `schema`, so that it gets past the first check.
pub fn any_json(schema: &Value) -> BoxedStrategy<Value> {
    let text = schema.to_string();
    let words: Vec<_> = text.split('"').skip(1).step_by(2).map(str::to_owned).collect();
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

/// Values that mostly fit a published schema, written from the JSON Schema rules alone.
pub fn fitting(schema: &Value, root: &Value, depth: u32) -> BoxedStrategy<Value> {
    let within = |schema: &Value| fitting(schema, root, depth + 1);
    if let Some(target) = schema["$ref"].as_str() {
        return within(root.pointer(&target[1..]).unwrap());
    }
    let only = schema.get("const").map(|one| vec![one.clone()]);
    if let Some(values) = only.or(schema["enum"].as_array().cloned()) {
        return select(values).boxed();
    }
    let mut parts = Vec::new();
    parts.extend(schema["type"].as_str().map(|kind| typed(kind, schema, root, depth)));
    parts.extend(schema["allOf"].as_array().into_iter().flatten().map(within));
    for branches in ["oneOf", "anyOf"].map(|union| schema[union].as_array()) {
        parts.extend(branches.map(|branches| Union::new(branches.iter().map(within)).boxed()));
    }
    if parts.is_empty() {
        return any_json(root);
    }
    let join = |mut first: Value, second| {
        if let (Value::Object(fields), Value::Object(more)) = (&mut first, second) {
            fields.extend(more);
        }
        first
    };
    parts.prop_map(move |parts| parts.into_iter().reduce(join).unwrap()).boxed()
}

fn typed(kind: &str, schema: &Value, root: &Value, depth: u32) -> BoxedStrategy<Value> {
    let within = |schema: &Value| fitting(schema, root, depth + 1);
    let count = |keyword, usual| schema[keyword].as_u64().map_or(usual, |n| n as usize);
    match (kind, schema["prefixItems"].as_array()) {
        ("null", _) => Just(Value::Null).boxed(),
        ("boolean", _) => any::<bool>().prop_map(Value::from).boxed(),
        ("integer", _) => {
            // With no bound, an integer can be one that no Rust type holds.
            let bound = |keyword, far: f64| schema.get(keyword).cloned().unwrap_or(far.into());
            let ends = [bound("minimum", -1e40), bound("maximum", 1e40)];
            let (low, high) = (ends[0].as_i64().unwrap_or(-9), ends[1].as_i64().unwrap_or(9));
            let small = (low.max(-2)..=high.min(9)).prop_map(|n| json!(n as f64));
            prop_oneof![select(ends.to_vec()), (low..=high).prop_map(Value::from), small].boxed()
        }
        ("number", _) => {
            let bound = |keyword, far| schema[keyword].as_f64().unwrap_or(far);
            (bound("minimum", -1e300)..=bound("maximum", 1e300)).prop_map(Value::from).boxed()
        }
        ("string", _) => text(schema).prop_map(Value::from).boxed(),
        ("array", _) if depth > 6 && count("minItems", 0) == 0 => Just(json!([])).boxed(),
        ("array", Some(items)) => {
            Vec::from_iter(items.iter().map(within)).prop_map(Value::from).boxed()
        }
        ("array", None) => {
            vec(within(&schema["items"]), count("minItems", 0)..=count("maxItems", 3))
                .prop_map(Value::from)
                .boxed()
        }
        _ => {
            let entries = |keyword| schema[keyword].as_object().into_iter().flatten();
            let required = schema["required"].as_array().cloned().unwrap_or_default();
            let mut fields = Vec::new();
            for (name, inner) in entries("properties") {
                fields.push((Just(name.clone()).boxed(), inner, required.contains(&json!(name))));
            }
            for (pattern, inner) in entries("patternProperties") {
                fields.push((text(&json!({ "pattern": pattern })), inner, false));
            }
            if schema["additionalProperties"].is_object() {
                fields.push((
                    text(&schema["propertyNames"]),
                    &schema["additionalProperties"],
                    false,
                ));
            }
            fields.retain(|(.., required)| depth <= 6 || *required);
            let field = |(name, inner, required): (BoxedStrategy<String>, &Value, bool)| {
                ((name, within(inner)), any::<bool>())
                    .prop_map(move |(field, keep)| (required || keep).then_some(field))
            };
            Vec::from_iter(fields.into_iter().map(field))
                .prop_map(|fields| Value::from_iter(fields.into_iter().flatten()))
                .boxed()
        }
    }
}

fn text(schema: &Value) -> BoxedStrategy<String> {
    let count = |keyword, usual| schema[keyword].as_u64().map_or(usual, |n| n as usize);
    match (schema["format"].as_str(), schema["pattern"].as_str()) {
        (Some("ipv4"), _) => any::<std::net::Ipv4Addr>().prop_map(|ip| ip.to_string()).boxed(),
        (Some("ipv6"), _) => any::<std::net::Ipv6Addr>().prop_map(|ip| ip.to_string()).boxed(),
        (_, Some(pattern)) => {
            let pattern = pattern.trim_matches(['^', '$']).replace(r"\d", "[0-9]");
            string_regex(&pattern).unwrap().boxed()
        }
        _ => vec(any::<char>(), count("minLength", 0)..=count("maxLength", 5))
            .prop_map(String::from_iter)
            .boxed(),
    }
}
