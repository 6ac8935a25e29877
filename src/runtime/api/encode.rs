//! OpenAPI's parameter styles: from a name and a JSON value to the text of a request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// All but the unreserved characters of RFC 3986.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// How a parameter is written. The examples show `id = [3, 4]`, then `id = {"a": 1}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// `3,4`; `a,1`. The default in a path and a header.
    Simple,
    /// `3,4`; `a=1`.
    SimpleExploded,
    /// `.3,4`; `.a,1`.
    Label,
    /// `.3.4`; `.a=1`.
    LabelExploded,
    /// `;id=3,4`; `;id=a,1`.
    Matrix,
    /// `;id=3;id=4`; `;a=1`.
    MatrixExploded,
    /// `id=3,4`; `id=a,1`.
    Form,
    /// `id=3&id=4`; `a=1`. The default in a query, a cookie and a form.
    FormExploded,
    /// `id=3%204`; `id=a%201`.
    SpaceDelimited,
    /// `id=3%7C4`; `id=a%7C1`.
    PipeDelimited,
    /// `id=3%094`; `id=a%091`. Only Swagger 2 has it.
    TabDelimited,
    /// `id[0]=3&id[1]=4`; `id[a]=1`. Deeper values go on in the same way: `id[a][b]=1`.
    DeepObject,
    /// The value as JSON text.
    Json,
}

/// Makes a name or a value safe where it goes. Delimiters are added afterwards.
pub(super) type Escape = fn(&str) -> String;

pub(super) fn percent(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A value for a path or a header, where the name is not written, except in the matrix style.
pub(super) fn inline(name: &str, value: &Value, style: Style, escape: Escape) -> String {
    let exploded = |separator: &str| match value {
        Value::Object(_) => join(pairs(name, value, Style::FormExploded, escape), separator),
        _ => items(value, escape).join(separator),
    };
    let matrix = |style| {
        let pairs = pairs(name, value, style, escape).into_iter();
        pairs.fold(String::new(), |text, (name, value)| match value.as_str() {
            "" => format!("{text};{name}"),
            _ => format!("{text};{name}={value}"),
        })
    };
    match style {
        Style::SimpleExploded => exploded(","),
        Style::Label => format!(".{}", items(value, escape).join(",")),
        Style::LabelExploded => format!(".{}", exploded(".")),
        Style::Matrix => matrix(Style::Form),
        Style::MatrixExploded => matrix(Style::FormExploded),
        _ => delimited(value, style, escape),
    }
}

/// The names and values for a query, a cookie header or a form. Null and empty lists give none.
pub(super) fn pairs(
    name: &str,
    value: &Value,
    style: Style,
    escape: Escape,
) -> Vec<(String, String)> {
    let pair = |name: &str, value: &Value| (escape(name), escape(&text(value)));
    match (style, value) {
        (_, Value::Null) => Vec::new(),
        (Style::FormExploded, Value::Array(all)) => {
            all.iter().filter(|it| !it.is_null()).map(|item| pair(name, item)).collect()
        }
        (Style::FormExploded, Value::Object(all)) => {
            all.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| pair(key, it)).collect()
        }
        (Style::DeepObject, Value::Array(all)) => (all.iter().enumerate())
            .flat_map(|(index, item)| pairs(&format!("{name}[{index}]"), item, style, escape))
            .collect(),
        (Style::DeepObject, Value::Object(all)) => (all.iter())
            .flat_map(|(key, item)| pairs(&format!("{name}[{key}]"), item, style, escape))
            .collect(),
        (_, Value::Array(all)) if all.is_empty() && style != Style::Json => Vec::new(),
        _ => vec![(escape(name), delimited(value, style, escape))],
    }
}

pub(super) fn join(pairs: Vec<(String, String)>, separator: &str) -> String {
    let pairs: Vec<_> = pairs.into_iter().map(|(name, value)| format!("{name}={value}")).collect();
    pairs.join(separator)
}

fn delimited(value: &Value, style: Style, escape: Escape) -> String {
    let delimiter = match style {
        Style::Json => return escape(&value.to_string()),
        Style::SpaceDelimited => escape(" "),
        Style::PipeDelimited => escape("|"),
        Style::TabDelimited => escape("\t"),
        _ => ",".to_owned(),
    };
    items(value, escape).join(&delimiter)
}

/// A list's items, an object's keys and values in turn, or a scalar alone.
fn items(value: &Value, escape: Escape) -> Vec<String> {
    let texts = match value {
        Value::Array(all) => all.iter().filter(|it| !it.is_null()).map(text).collect(),
        Value::Object(all) => (all.iter().filter(|(_, it)| !it.is_null()))
            .flat_map(|(key, item)| [key.clone(), text(item)])
            .collect(),
        scalar => vec![text(scalar)],
    };
    texts.iter().map(|text| escape(text)).collect()
}

/// A string as it is. Anything else is JSON, also a list or an object where a style has no rule for one.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Turns `10.0` back into `10`. Many APIs declare a `number` and then parse an integer.
pub(super) fn shorten_whole_numbers(value: &mut Value) {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Number(number) if number.is_f64() => {
            let is_whole = |it: &f64| it.fract() == 0.0 && it.abs() <= LARGEST_EXACT;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as i64).into();
            }
        }
        Value::Array(all) => all.iter_mut().for_each(shorten_whole_numbers),
        Value::Object(all) => all.values_mut().for_each(shorten_whole_numbers),
        _ => {}
    }
}
