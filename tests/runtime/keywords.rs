//! The keywords of written schemas, held against Ajv.

use chapplin::prelude::*;
use futures::executor::block_on;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::generate::samples;
use crate::support::{judge, written};

fn among(values: Value) -> BoxedStrategy<Value> {
    select(values.as_array().unwrap().clone()).boxed()
}

/// With few names and values, rules and values often meet.
fn value() -> BoxedStrategy<Value> {
    among(json!([null, true, 0, 1, 2, -3, 1.5, 1e20, "", "a", "ab", "😀"]))
        .prop_recursive(2, 8, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..4).prop_map(Value::from),
                btree_map("a|b|ab", inner, 0..4).prop_map(Value::from_iter),
            ]
        })
        .boxed()
}

fn rule(
    keywords: &'static str,
    value: impl Strategy<Value = impl Serialize> + 'static,
) -> BoxedStrategy<(String, Value)> {
    (keywords, value.prop_map(|value| json!(value))).boxed()
}

fn schema() -> BoxedStrategy<Value> {
    let names = || subsequence(vec!["a", "b", "ab"], 1..3);
    let kinds = vec!["null", "boolean", "integer", "number", "string", "array", "object"];
    let plain = prop_oneof![
        rule("type", subsequence(kinds, 1..5)),
        rule("const", value()),
        rule("enum", among(json!([[1.0, "a"], [[1.0], {}, null]]))),
        rule(
            "minimum|maximum|exclusiveMinimum|exclusiveMaximum|multipleOf",
            among(json!([0.5, 1, 2]))
        ),
        rule("(min|max)(Length|Items|Properties|Contains)", 0..3),
        rule("pattern", "\\^a|b|\\^\\.\\$"),
        rule("uniqueItems", Just(true)),
        rule("required", names()),
        rule("dependentRequired|dependencies", btree_map("a|b", names(), 1..2)),
        rule(r"\$ref", Just("#/$defs/short")),
    ];
    let leaf = prop_oneof![
        1 => any::<bool>().prop_map(Value::from),
        8 => vec(plain.clone(), 1..3).prop_map(Value::from_iter),
    ];
    let nested = move |inner: BoxedStrategy<Value>| {
        let rule = prop_oneof![
            2 => plain.clone(),
            4 => rule("not|if|if|then|else|items|contains|additionalProperties|propertyNames", inner.clone()),
            3 => rule("allOf|anyOf|oneOf|prefixItems", vec(inner.clone(), 1..4)),
            3 => rule("properties|patternProperties|dependentSchemas", btree_map("a|b|ab", inner, 1..3)),
        ];
        vec(rule, 1..5).prop_map(Value::from_iter)
    };
    leaf.prop_recursive(3, 30, 4, nested).boxed()
}

fn holding(schema: &Value) -> Value {
    json!({
        "type": "object",
        "properties": { "v": schema },
        "required": ["v"],
        "$defs": { "short": { "$anchor": "short", "maxLength": 1, "maxItems": 1 } },
    })
}

/// What the handler got, or the error.
fn outcomes(schema: &Value, values: &[Value]) -> Vec<std::result::Result<Value, String>> {
    let client = written(schema.clone());
    let outcome = |arguments: &Value| {
        let result = block_on(client.call_tool("echo", arguments.clone())).unwrap();
        match result.is_error() {
            true => Err(result.text()),
            false => Ok(result.to_json()["structuredContent"]["result"].take()),
        }
    };
    values.iter().map(outcome).collect()
}

#[test]
fn what_ajv_takes_passes_unchanged_and_nothing_else_reaches_the_handler() {
    let arguments = value().prop_map(|value| json!({ "v": value }));
    let cases = samples(600, (schema().prop_map(|schema| holding(&schema)), vec(arguments, 20)));
    let mut mended = Vec::new();
    let mut counts = [0, 0];
    for ((schema, values), fits) in cases.iter().zip(judge("schemas", &cases)) {
        let mut passed = Vec::new();
        for ((value, fits), outcome) in
            values.iter().zip(fits.unwrap()).zip(outcomes(schema, values))
        {
            counts[usize::from(fits)] += 1;
            if fits {
                assert_eq!(outcome.as_ref(), Ok(value), "{schema}");
            } else {
                passed.extend(outcome);
            }
        }
        if !passed.is_empty() {
            mended.push((schema, passed));
        }
    }
    assert!(counts.iter().all(|count| *count > 2000), "{counts:?}");
    for ((schema, values), fits) in mended.iter().zip(judge("schemas", &mended)) {
        assert!(!fits.unwrap().contains(&false), "{schema} passed {}", json!(values));
    }
}

/// Ajv strays from the specification in what it counts as evaluated, and knows one draft at a time.
#[test]
fn rules_that_ajv_cannot_judge() {
    let cases = json!([
        [
            { "anyOf": [{ "properties": { "a": { "const": 1 } } }, { "properties": { "b": true } }], "unevaluatedProperties": false },
            { "a": 1, "b": 2 }, { "a": 2, "b": 2 }, "`v.a`: unknown field",
        ],
        [
            { "if": { "properties": { "a": true } }, "unevaluatedProperties": { "type": "integer" } },
            { "a": "x", "b": 2 }, { "b": "x" }, "`v.b`: expected an integer, got \"x\"",
        ],
        [
            { "allOf": [{ "unevaluatedProperties": { "minimum": 1 } }], "unevaluatedProperties": false },
            { "a": 1 }, { "a": 0 }, "`v.a`: expected at least 1, got 0",
        ],
        [
            { "prefixItems": [true], "contains": { "const": 7 }, "unevaluatedItems": { "maximum": 1 } },
            [5, 7, 1], [5, 7, 2], "`v[2]`: expected at most 1, got 2",
        ],
        [
            { "items": [{ "type": "string" }], "additionalItems": { "maximum": 1 } },
            ["a", 1], ["a", 2], "`v[1]`: expected at most 1, got 2",
        ],
        [{ "$ref": "#short" }, "a", "ab", "`v`: expected at most 1 character, got 2"],
        [{ "multipleOf": 0.1 }, 0.3, 1e-12, "`v`: expected a multiple of 0.1, got 1e-12"],
        [{ "uniqueItems": true }, [[1], [1.5]], [[1], [1.0]], "`v[1]`: repeats an earlier item, but all must differ"],
        [
            { "items": { "not": { "$ref": "other.json" } } }, [], [1],
            "cannot be checked, since the schema refers to `other.json`, which is not in its schema: copy it into `$defs`",
        ],
    ]);
    for case in cases.as_array().unwrap() {
        let values = [json!({ "v": case[1] }), json!({ "v": case[2] })];
        let outcomes = outcomes(&holding(&case[0]), &values);
        assert_eq!(outcomes[0].as_ref(), Ok(&values[0]));
        let fault = outcomes[1].as_ref().unwrap_err();
        assert!(fault.ends_with(case[3].as_str().unwrap()), "{fault}");
    }
}

#[test]
fn a_long_chain_of_references_is_read() {
    let link = |n: u32| {
        (n.to_string(), json!({ "items": { "$ref": format!("#/$defs/{}", (n + 1) % 20_000) } }))
    };
    let schema = json!({ "type": "object", "$ref": "#/$defs/0", "$defs": Value::from_iter((0..20_000).map(link)) });
    assert_eq!(outcomes(&schema, &[json!({})]), [Ok(json!({}))]);
}
