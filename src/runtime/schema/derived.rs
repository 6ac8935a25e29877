//! From an input type to the two schemas of an [`Input`].

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::error::Hint;
use super::probe::{self, Decode};
use super::read::Kind;
use super::recover::Recovery;
use super::{Checker, Decoder, Input, SchemaFn, entries, generate, into_object};
use super::{merge, numbers, portable, tidy};
use crate::Object;

/// What is kept of an input type once it is erased.
#[derive(Clone, Copy)]
pub(crate) struct InputType(SchemaFn, Decode);

/// An input type's schema as schemars gives it.
pub(crate) struct Derived(Object, Decode);

impl InputType {
    #[inline(always)]
    pub fn of<T: DeserializeOwned + JsonSchema>() -> Self {
        Self(T::json_schema, refusal::<T>)
    }

    pub fn derive(self) -> Derived {
        Derived(generate(self.0, SchemaSettings::draft2020_12().for_deserialize()), self.1)
    }
}

fn refusal<T: DeserializeOwned>(value: Value) -> Option<Hint> {
    match T::deserialize(Decoder(value)) {
        Ok(_) => None,
        Err(error) => Some(error.into_hint()),
    }
}

impl Derived {
    /// If so, [`Self::prepare`] gives no error and no warning.
    pub fn is_plain(&self) -> bool {
        let fits_root = |(keyword, value): (&String, &Value)| match keyword.as_str() {
            "type" => value == "object" || value == "null",
            "additionalProperties" => value == false,
            "properties" | "required" | "title" | "description" => !may_fail(value),
            _ => false,
        };
        self.0.iter().all(fits_root)
            && entries(&self.0, "properties").all(|(name, _)| portable::is_portable_name(name))
    }

    /// The error, like each warning, completes a sentence that starts with the definition's name.
    pub fn prepare(self) -> Result<Input, String> {
        let Self(schema, decode) = self;
        if schema.get("type").is_some_and(|kind| kind == "null") {
            let published = into_object(json!({ "type": "object", "properties": {} }));
            return Ok(Input::new(published, Vec::new(), None, None));
        }
        let mut schema = probe::complete(schema, decode);
        tidy::walk(&mut schema, &mut |schema| {
            numbers::bound(schema);
            tidy::note_form(schema);
            tidy::for_any_host(schema);
        });
        let checker = Checker::new(&schema, Kind::Derived);
        if let Some(rule) = checker.unreadable().pop() {
            return Err(rule);
        }

        tidy::walk(&mut schema, &mut |schema| {
            probe::publish(schema);
            tidy::without_null(schema);
            portable::decimal_as_string(schema);
        });
        portable::describe_patterns(&mut schema);
        tidy::walk(&mut schema, &mut tidy::restore_null);
        let published = merge::into_one_object(schema).ok_or(
            "has an input that cannot be a JSON object: take a struct with named fields, or `()`",
        )?;
        let mut warnings = Vec::new();
        if published.contains_key("$defs") {
            warnings.push("has a recursive input, whose `$ref` some hosts cannot follow".into());
        }
        Ok(Input::new(published, warnings, Some(checker), Some(Recovery::new(decode))))
    }
}

/// Whether it has, at any depth, a key that may be a pattern, a reference or a header.
fn may_fail(value: &Value) -> bool {
    let is_risky =
        |key: &str| key.starts_with('$') || key.starts_with("x-") || key.starts_with("pattern");
    match value {
        Value::Object(all) => all.iter().any(|(key, value)| is_risky(key) || may_fail(value)),
        Value::Array(all) => all.iter().any(may_fail),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Object> {
        let keys = "type properties required description additionalProperties items oneOf allOf not \
                    pattern patternProperties $ref $dynamicRef $defs x-mcp-header format a b é";
        let keys = select(keys.split(' ').map(String::from).collect::<Vec<_>>());
        prop::collection::vec((keys, values), 0..3).prop_map(Object::from_iter)
    }

    fn value() -> impl Strategy<Value = Value> {
        let texts = select(&["object", "string", "null", "(", "#/nowhere", "uuid"]);
        let leaf = prop_oneof![texts.prop_map(Value::from), any::<bool>().prop_map(Value::from)];
        leaf.prop_recursive(3, 12, 3, |inner| {
            let list = prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from);
            prop_oneof![1 => list, 3 => object(inner).prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(3000)
        })]

        #[test]
        fn a_plain_input_gives_no_error_and_no_warning(
            fields in object(object(value()).prop_map(Value::from)),
            more in object(value()),
            has_more in prop::bool::weighted(0.3),
        ) {
            let mut schema = into_object(json!({ "type": "object", "properties": fields }));
            schema.extend(more.into_iter().filter(|_| has_more));
            let derived = Derived(schema, |_| None);
            if derived.is_plain() {
                prop_assert_eq!(derived.prepare().map(|it| it.warnings), Ok(Vec::new()));
            }
        }
    }

    #[test]
    fn a_usual_struct_is_plain() {
        #[derive(serde::Deserialize, JsonSchema)]
        #[expect(dead_code)]
        struct Search {
            query: String,
            x: Option<Vec<u8>>,
        }
        assert!(InputType::of::<Search>().derive().is_plain());
        assert!(!InputType::of::<String>().derive().is_plain());
    }
}
