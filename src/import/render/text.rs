//! A document's text in Rust source, where it stays text.

use std::fmt::Write;

use serde_json::Value;

const WIDTH: usize = 96;

/// A string literal on one line.
pub fn literal(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '\'' => literal.push('\''),
            // Before a digit, `\0` would look like an octal escape.
            '\0' => literal.push_str("\\x00"),
            _ => literal.extend(character.escape_debug()),
        }
    }
    literal + "\""
}

/// A string literal that goes on over as many lines as it needs.
pub fn long_literal(text: &str, indent: &str) -> String {
    let mut lines = vec![String::new()];
    let mut ends_line = false;
    for word in text.split_inclusive([' ', '\n']) {
        let escaped = literal(word);
        let escaped = &escaped[1..escaped.len() - 1];
        let length = lines.last().map_or(0, String::len);
        // After `\`, the compiler skips the spaces that start the next line.
        let is_full = ends_line || length + escaped.len() > WIDTH - indent.len() - 16;
        match lines.last_mut() {
            Some(line) if length == 0 || !is_full || word.starts_with(char::is_whitespace) => {
                *line += escaped;
            }
            _ => lines.push(escaped.to_owned()),
        }
        ends_line = word.ends_with('\n');
    }
    format!("\"{}\"", lines.join(&format!("\\\n{indent} ")))
}

/// A regular expression, raw if that saves backslashes.
pub fn pattern(text: &str) -> String {
    let fits_raw = text.bytes().all(|it| (b' '..=b'~').contains(&it) && it != b'"');
    if fits_raw && text.contains('\\') { format!("r\"{text}\"") } else { literal(text) }
}

/// A JSON value as `serde_json::json!` takes it.
pub fn json(value: &Value) -> String {
    match value {
        Value::String(text) => literal(text),
        Value::Number(number) => self::number(number),
        Value::Array(all) => format!("[{}]", all.iter().map(json).collect::<Vec<_>>().join(", ")),
        Value::Object(all) => {
            let all = all.iter().map(|(key, value)| format!("{}: {}", literal(key), json(value)));
            format!("{{{}}}", all.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// Without a suffix, an integer is an `i32`.
pub fn number(number: &serde_json::Number) -> String {
    match number.as_i64() {
        Some(it) if i32::try_from(it).is_err() => format!("{it}_i64"),
        None if number.is_u64() => format!("{number}_u64"),
        _ => number.to_string(),
    }
}

/// The lines that give an item or a field its description.
///
/// Only prose becomes a doc comment. rustdoc would run a code block as a test, and clippy has
/// opinions on lists.
pub fn description(text: &str, indent: &str) -> String {
    let text = text.trim().replace("\r\n", "\n");
    if !text.lines().all(|line| line.is_empty() || is_prose(line)) {
        let literal = long_literal(&text, &format!("{indent}    "));
        return format!("{indent}#[schemars(description = {literal})]\n");
    }
    let mut comment = String::new();
    for line in text.lines() {
        let mut length = 0;
        let _ = write!(comment, "{indent}///");
        for word in line.split(' ').filter(|it| !it.is_empty()) {
            if length > 0 && length + word.len() > WIDTH - indent.len() && starts_prose(word) {
                let _ = write!(comment, "\n{indent}///");
                length = 0;
            }
            let _ = write!(comment, " {word}");
            length += word.chars().count() + 1;
        }
        comment.push('\n');
    }
    comment
}

/// One line for an ordinary comment.
pub fn comment(text: &str) -> String {
    let words: Vec<_> = text.split(|it| it == ' ' || !is_visible(it)).collect();
    words.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
}

fn is_prose(line: &str) -> bool {
    starts_prose(line)
        && line.chars().all(is_visible)
        && !["```", "[^", "]:"].iter().any(|mark| line.contains(mark))
}

fn starts_prose(text: &str) -> bool {
    text.starts_with(|it: char| it.is_alphabetic() || it == '`')
}

/// False for controls, and for marks that hide or reorder text, which rustc refuses in a comment.
fn is_visible(character: char) -> bool {
    matches!(character, '"' | '\'' | '\\') || character.escape_debug().len() == 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const TEXT: &str = "(\\PC|[ \n\r\t\"\\\\`#*/\u{0}\u{202e}\u{2028}]| word|```){0,200}";

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_literal_gives_back_its_text(text in TEXT) {
            for source in [literal(&text), long_literal(&text, "    "), pattern(&text)] {
                prop_assert_eq!(&syn::parse_str::<syn::LitStr>(&source).unwrap().value(), &text);
            }
        }

        #[test]
        fn a_description_adds_only_attributes(text in TEXT) {
            let source = format!("// {}\n{}struct A;", comment(&text), description(&text, ""));
            prop_assert_eq!(syn::parse_file(&source).unwrap().items.len(), 1);
            let has_hazard = source.contains(['\r', '\u{202e}', '\0']) || source.contains("/// ```");
            prop_assert!(!has_hazard);
        }
    }
}
