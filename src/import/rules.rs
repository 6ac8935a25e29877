//! A schema's bounds, format and allowed values, as a field's rules and description.

use serde_json::{Number, Value};

use super::document::scalar_text;
use super::model::{Constant, Rules, Type};
use super::pattern::Pattern;
use super::schema::Schema;

/// The formats that hosts' validators know. They warn of any other.
const FORMATS: [&str; 10] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];
/// JavaScript rounds an integer past this.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// What cannot be a rule is added to `notes`.
pub fn of(schema: &Schema, ty: &Type, notes: &mut Vec<String>) -> Rules {
    let mut rules = Rules::default();
    let length = |least: &str, most: &str| {
        let bound = |keyword| schema.get(keyword).as_u64().filter(|it| *it < i32::MAX as u64);
        [bound(least).filter(|it| *it > 0), bound(most)]
    };
    match ty {
        Type::Integer | Type::Number => {
            let is_integer = *ty == Type::Integer;
            let sides =
                [("minimum", "exclusiveMinimum", 1.0), ("maximum", "exclusiveMaximum", -1.0)];
            for (side, (inclusive, exclusive, inwards)) in sides.into_iter().enumerate() {
                let (value, is_exclusive) = match schema.get(exclusive) {
                    Value::Number(_) => (schema.get(exclusive), true),
                    flag => (schema.get(inclusive), *flag == true),
                };
                let Some(bound) = value.as_f64().filter(|it| it.abs() < MAX_EXACT) else {
                    continue;
                };
                if is_exclusive && !is_integer {
                    rules.keywords.push((exclusive, value.clone()));
                } else if bound.fract() == 0.0 {
                    let step = if is_exclusive { inwards } else { 0.0 };
                    rules.range[side] = Some(((bound + step) as i64).into());
                } else {
                    rules.range[side] = Number::from_f64(bound);
                }
            }
            if let Some(step) = schema.get("multipleOf").as_u64().filter(|it| *it > 1) {
                rules.keywords.push(("multipleOf", step.into()));
            }
        }
        Type::String => {
            rules.length = length("minLength", "maxLength");
            match schema.get("pattern").as_str() {
                Some(pattern) if is_enforceable(pattern) => rules.pattern = Some(pattern.into()),
                Some(pattern) => {
                    notes.push(format!("Must match the regular expression `{pattern}`."))
                }
                None => {}
            }
            match schema.get("format").as_str() {
                Some(format) if FORMATS.contains(&format) => {
                    rules.keywords.push(("format", format.into()));
                }
                Some("byte") => notes.push("In base64.".into()),
                Some("json") => notes.push("As JSON text.".into()),
                _ => {}
            }
        }
        Type::List(_) => {
            rules.length = length("minItems", "maxItems");
            if schema.get("uniqueItems") == true {
                rules.keywords.push(("uniqueItems", true.into()));
            }
        }
        _ => {}
    }
    rules
}

/// The sentence that lists values which no Rust enum stands for.
pub fn list(lead: &str, constants: &[Constant]) -> String {
    let entries = constants.iter().map(|Constant { value, description }| match description {
        Some(description) => format!("{} ({description})", scalar_text(value)),
        None => scalar_text(value),
    });
    format!("{lead} {}.", entries.collect::<Vec<_>>().join(", "))
}

/// A pattern that the runtime refuses would stop the server. One between slashes is a common slip
/// that nothing would match.
fn is_enforceable(pattern: &str) -> bool {
    !pattern.starts_with("/^") && Pattern::new(pattern).is_ok()
}
