//! The ranges of Rust's numbers, which schemars states only by a `format` that hosts do not know.

use serde_json::{Number, Value};

use super::encode::widen;
use super::scalar::MAX_EXACT;
use crate::Object;

/// A round number near `f32::MAX`. What lies well beyond it would be decoded as infinity.
const MAX_FLOAT: f64 = 3.4e38;

/// The keyword that marks a range as only that of the Rust type. It is not published.
pub(super) const TYPE_RANGE: &str = "$typeRange";

/// States the range of an input's number.
///
/// JavaScript rounds an integer past 53 bits, in an argument and in a bound alike: it turns `i64::MAX`
/// into a number that no `i64` holds. So the range ends there, unless the field's own bounds or its
/// default go further.
pub(super) fn bound(schema: &mut Object) {
    let format = schema.get("format").and_then(Value::as_str).unwrap_or_default();
    if format == "float" {
        if !schema.contains_key("minimum") && !schema.contains_key("maximum") {
            schema.insert(TYPE_RANGE.into(), true.into());
        }
        schema.entry("minimum").or_insert((-MAX_FLOAT).into());
        schema.entry("maximum").or_insert(MAX_FLOAT.into());
        return;
    }
    let Some((mut least, mut most)) = range(format, "int", "uint") else {
        return;
    };
    let stated = |keyword| schema.get(keyword).and_then(Value::as_f64);
    let (minimum, maximum) = (stated("minimum"), stated("maximum"));
    let is_narrowed =
        minimum.is_some_and(|n| n > least as f64) || maximum.is_some_and(|n| n < most as f64);
    let is_exact = |bound: Option<f64>| bound.is_none_or(|n| n.abs() <= MAX_EXACT as f64);
    if is_exact(minimum) && is_exact(maximum) && is_exact(stated("default")) {
        (least, most) = (least.max((-MAX_EXACT).into()), most.min(MAX_EXACT.into()));
    }
    if !is_narrowed {
        schema.insert(TYPE_RANGE.into(), true.into());
    }
    if minimum.is_none_or(|minimum| minimum < least as f64) {
        schema.insert("minimum".into(), Number::from_i128(least).into());
    }
    if maximum.is_none_or(|maximum| maximum > most as f64) {
        schema.insert("maximum".into(), Number::from_i128(most).into());
    }
}

/// schemars widens the `f32` values in a schema, as serde_json does.
pub(super) fn shorten_floats(schema: &mut Object) {
    if schema.get("format").is_some_and(|format| format == "float") {
        for value in schema.values_mut().filter(|value| value.is_f64()) {
            let narrow = value.as_f64().unwrap_or_default() as f32;
            if *value == f64::from(narrow) {
                *value = widen(narrow).into();
            }
        }
    }
}

/// The pattern for the keys of a map, if serde's description of their type is that of an integer.
pub(super) fn key_pattern(kind: &str) -> Option<String> {
    let nonzero = kind.strip_prefix("a nonzero ");
    let (least, most) = range(nonzero.unwrap_or(kind), "i", "u")?;
    let mut pattern = String::from(if nonzero.is_some() { "^(" } else { "^(0|" });
    if least == 0 {
        pattern += &up_to(most);
    } else {
        pattern += &format!("-?({})|{least}", up_to(-least - 1));
    }
    Some(pattern + ")$")
}

/// The range of an integer type with a name such as `i16` or `uint`, cut to what a JSON value holds.
fn range(name: &str, signed: &str, unsigned: &str) -> Option<(i128, i128)> {
    let bits = match name.strip_prefix(signed).or(name.strip_prefix(unsigned))? {
        "" | "size" => usize::BITS,
        "8" => 8,
        "16" => 16,
        "32" => 32,
        "64" | "128" => 64,
        _ => return None,
    };
    Some(if name.starts_with(signed) {
        (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    } else {
        (0, (1 << bits) - 1)
    })
}

/// The branches of a pattern for 1 to `most`, which has three digits or more.
fn up_to(most: i128) -> String {
    let digits = most.to_string();
    let mut pattern = format!(r"[1-9]\d{{0,{}}}", digits.len() - 2);
    for (index, digit) in digits.bytes().map(|digit| digit - b'0').enumerate() {
        let (lowest, rest) = (u8::from(index == 0), digits.len() - index - 1);
        let start = &digits[..index];
        if rest == 0 {
            pattern += &format!("|{start}[0-{digit}]");
        } else if digit > lowest {
            pattern += &format!(r"|{start}[{lowest}-{}]\d{{{rest}}}", digit - 1);
        }
    }
    pattern
}
