//! The rules for numbers, counts and equality.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::ValidationError;
use super::node::{Bound, Node, Range};

/// The largest integer that a float tells from its neighbours.
pub(super) const MAX_EXACT: i64 = (1 << f64::MANTISSA_DIGITS) - 1;

/// A float with no fraction, within the range where a float is exact.
pub(super) fn as_integer(value: &Value) -> Option<Value> {
    let number = value.as_f64().filter(|_| value.is_f64())?;
    (number.fract() == 0.0 && number.abs() <= MAX_EXACT as f64).then(|| (number as i64).into())
}

/// The value with `1` for each `1.0`, since a schema does not tell them apart.
pub(super) fn canonical(value: &Value) -> Cow<'_, Value> {
    fn differs(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(differs),
            Value::Object(fields) => fields.values().any(differs),
            _ => as_integer(value).is_some(),
        }
    }
    fn rewrite(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(rewrite),
            Value::Object(fields) => fields.values_mut().for_each(rewrite),
            _ => *value = as_integer(value).unwrap_or_else(|| value.take()),
        }
    }
    let mut value = Cow::Borrowed(value);
    if !value.is_string() && differs(&value) {
        rewrite(value.to_mut());
    }
    value
}

pub(super) fn has_value(node: &Node, value: &Value) -> bool {
    node.values.as_ref().is_none_or(|values| values.contains(&canonical(value)))
}

/// Integers are compared exactly: an `f64` cannot tell large ones apart.
fn compare(a: &Number, b: &Number) -> Ordering {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal),
    }
}

fn is_multiple(number: &Number, step: &Number) -> bool {
    if let (Some(number), Some(step)) = (number.as_i128(), step.as_i128()) {
        return number.checked_rem(step).is_none_or(|rest| rest == 0);
    }
    let times = number.as_f64().unwrap_or_default() / step.as_f64().unwrap_or(1.0);
    // 0.3 is a multiple of 0.1, though their floats are a rounding apart.
    (times - times.round()).abs() <= times.abs() * 4.0 * f64::EPSILON
}

pub(super) fn check_number(
    node: &Node,
    number: &Number,
    value: &Value,
) -> Result<(), ValidationError> {
    for (bound, limit) in &node.bounds {
        let (holds, words) = match bound {
            Bound::AtLeast => (compare(number, limit).is_ge(), "at least"),
            Bound::AtMost => (compare(number, limit).is_le(), "at most"),
            Bound::Above => (compare(number, limit).is_gt(), "more than"),
            Bound::Below => (compare(number, limit).is_lt(), "less than"),
            Bound::MultipleOf => (is_multiple(number, limit), "a multiple of"),
        };
        if !holds {
            return Err(ValidationError::expected(format_args!("{words} {limit}"), value));
        }
    }
    Ok(())
}

pub(super) fn check_count(
    range: Range,
    unit: &str,
    count: impl FnOnce() -> usize,
) -> Result<(), ValidationError> {
    if range.min.is_none() && range.max.is_none() {
        return Ok(());
    }
    let count = count() as u64;
    let (words, limit) = match range {
        Range { min: Some(min), .. } if count < min => ("at least", min),
        Range { max: Some(max), .. } if count > max => ("at most", max),
        _ => return Ok(()),
    };
    let plural = if limit == 1 { "" } else { "s" };
    Err(ValidationError::new(format!("expected {words} {limit} {unit}{plural}, got {count}")))
}
