//! Comparing the keywords that limit a value of one type: bounds, lengths and patterns.

use serde_json::Value;

use super::variant::Variant;
use super::{Change, Side};

pub fn compare(sent: &Variant, read: &Variant, side: Side) -> Vec<Change> {
    // The keywords of the least and the most, and those that must simply be the same.
    let (bounds, exact): (&[&str], &[&str]) = match sent.kind {
        "integer" | "number" => (&["minimum", "maximum"], &["multipleOf", "not"]),
        "string" => (&["minLength", "maxLength"], &["pattern", "format", "not"]),
        "array" => (&["minItems", "maxItems"], &["uniqueItems", "contains", "not"]),
        "object" => (
            &["minProperties", "maxProperties"],
            &[
                "propertyNames",
                "patternProperties",
                "dependentRequired",
                "unevaluatedProperties",
                "not",
            ],
        ),
        _ => (&[], &["not"]),
    };
    let mut changes = Vec::new();
    for (keyword, sign) in bounds.iter().zip([1.0, -1.0]) {
        let Some(limit) = bound(read, keyword, sign) else { continue };
        let empty = (sign > 0.0 && *keyword != "minimum").then_some((0.0, false));
        if bound(sent, keyword, sign).or(empty).is_none_or(|it| it < limit) {
            let number = limit.0 * sign;
            changes.push(Change::new(side.choose(
                format!("now has a {keyword} of {number}"),
                format!("may now go past its {keyword} of {number}"),
            )));
        }
    }
    for keyword in exact {
        let is_new = |rule: &&Value| !sent.each(keyword).any(|it| it == *rule);
        let is_empty = |rule: &&Value| *keyword == "uniqueItems" && **rule == false;
        if let Some(rule) = read.each(keyword).find(|rule| is_new(rule) && !is_empty(rule)) {
            let verb = side.choose("must now meet", "may no longer meet");
            changes.push(Change::new(format!("{verb} `\"{keyword}\": {rule}`")));
        }
    }
    changes
}

/// The tightest bound and whether it is exclusive. `sign` turns a maximum round, so that for both
/// kinds a greater pair is a tighter bound.
fn bound(variant: &Variant, keyword: &str, sign: f64) -> Option<(f64, bool)> {
    let exclusive = match keyword {
        "minimum" => "exclusiveMinimum",
        "maximum" => "exclusiveMaximum",
        _ => "",
    };
    let numbers = |keyword, is_exclusive| {
        variant.each(keyword).filter_map(move |it| Some((it.as_f64()? * sign, is_exclusive)))
    };
    let all = numbers(keyword, false).chain(numbers(exclusive, true)).chain(
        // A listed value is its own bound.
        variant.value.and_then(size).map(|size| (size * sign, false)),
    );
    all.reduce(|a, b| if b > a { b } else { a })
}

fn size(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_str().map(|text| text.chars().count() as f64))
}
