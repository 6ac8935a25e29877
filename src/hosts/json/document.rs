//! Edits at the offsets that jsonc-parser gives. Its own editor lays an object out again when it adds
//! to one, which would change bytes that are not ours.

use jsonc_parser::ast::{self, Object};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde_json::Value;

pub struct Document<'a> {
    text: &'a str,
    root: Option<ast::Value<'a>>,
    /// With the comments.
    tokens: Vec<TokenAndRange<'a>>,
}

impl<'a> Document<'a> {
    /// Takes JSON with comments, and nothing else of JSON5.
    pub fn parse(text: &'a str, allow_trailing_commas: bool) -> Result<Self, ParseError> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let collect =
            CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = parse_to_ast(text, &collect, &options)?;
        Ok(Self { text, root: parsed.value, tokens: parsed.tokens.unwrap_or_default() })
    }

    pub fn value(&self, path: &[&str]) -> Option<Value> {
        self.at(path).cloned().map(Value::from)
    }

    /// `None` if nothing is there.
    pub fn is_object(&self, path: &[&str]) -> Option<bool> {
        self.at(path).map(|value| value.as_object().is_some())
    }

    /// The text of a document that has no value yet, with this one.
    pub fn start(&self, value: &Value) -> String {
        let end = self.line_end();
        let gap = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { end };
        format!("{}{gap}{}{end}", self.text, self.write(value, Some("")))
    }

    /// The text with `name` set in the object at `path`. A new property goes last.
    pub fn set(&self, path: &[&str], name: &str, value: &Value) -> String {
        let mut text = self.text.to_owned();
        let Some(object) = self.at(path).and_then(ast::Value::as_object) else { return text };
        if let Some(property) = last(object, name) {
            let written = self.write(value, self.indent_before(property.start()));
            text.replace_range(property.value.start()..property.value.end(), &written);
            return text;
        }
        let previous = self.token_before(object.end() - 1);
        let sibling = object.properties.last();
        let (outer, line_end) = (self.indent_of_line(object.start()), self.line_end());
        let inner = format!("{outer}{}", self.indent_unit());
        let must_break = sibling.is_none() || matches!(previous.token, Token::CommentLine(_));
        let indent = sibling.and_then(|it| self.indent_before(it.start()));
        let indent = indent.or(must_break.then_some(&inner));

        let mut added = indent.map(|indent| format!("{line_end}{indent}")).unwrap_or_default();
        added += &format!("{}: {}", Value::from(name), self.write(value, indent));
        let has_comma = sibling.is_some_and(|it| self.comma_after(it.end()).is_some());
        if has_comma {
            added.push(',');
        } else if sibling.is_none() && !self.text[previous.end()..object.end()].contains('\n') {
            added += &format!("{line_end}{outer}");
        }
        text.insert_str(previous.end(), &added);
        if let Some(sibling) = sibling.filter(|_| !has_comma) {
            text.insert(sibling.end(), ',');
        }
        text
    }

    /// The text without `name` in the object at `path`, if it is there.
    pub fn remove(&self, path: &[&str], name: &str) -> Option<String> {
        let object = self.at(path)?.as_object()?;
        let property = last(object, name)?;
        let earlier = object.properties.iter().rfind(|it| it.end() <= property.start());
        let own_comma = self.comma_after(property.end());
        let mut text = self.text.to_owned();
        if let Some(comma) = own_comma {
            text.remove(comma);
        }
        let previous = self.token_before(property.start());
        let ends_line =
            text[property.end()..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
        let removed = match previous.token {
            // Without the line break, the rest of the line would join the comment.
            Token::CommentLine(_) if !ends_line => property.start()..property.end(),
            Token::OpenBrace if text[property.end()..].trim_start().starts_with('}') => {
                previous.end()..text.len() - text[property.end()..].trim_start().len()
            }
            _ => previous.end()..property.end(),
        };
        text.replace_range(removed, "");
        if let (None, Some(earlier)) = (own_comma, earlier) {
            text.remove(self.comma_after(earlier.end())?);
        }
        Some(text)
    }

    fn at(&self, path: &[&str]) -> Option<&ast::Value<'a>> {
        let root = self.root.as_ref()?;
        path.iter().try_fold(root, |value, name| Some(&last(value.as_object()?, name)?.value))
    }

    /// `offset` is inside an object, so there is one.
    fn token_before(&self, offset: usize) -> &TokenAndRange<'a> {
        &self.tokens[self.tokens.partition_point(|token| token.end() <= offset) - 1]
    }

    fn comma_after(&self, offset: usize) -> Option<usize> {
        let rest = &self.tokens[self.tokens.partition_point(|token| token.start() < offset)..];
        let is_comment = |it: &Token| matches!(it, Token::CommentLine(_) | Token::CommentBlock(_));
        let next = rest.iter().find(|it| !is_comment(&it.token))?;
        matches!(next.token, Token::Comma).then(|| next.start())
    }

    fn indent_of_line(&self, offset: usize) -> &str {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start().len()]
    }

    /// The indent, if `offset` is the first thing on its line.
    fn indent_before(&self, offset: usize) -> Option<&str> {
        self.text[..offset]
            .rsplit_once('\n')
            .map(|(_, line)| line)
            .filter(|it| it.trim().is_empty())
    }

    fn indent_unit(&self) -> &str {
        let first = self.at(&[]).and_then(|root| root.as_object()?.properties.first());
        first.and_then(|it| self.indent_before(it.start())).unwrap_or("  ")
    }

    fn line_end(&self) -> &str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// In the document's own layout. With no `indent`, on one line.
    fn write(&self, value: &Value, indent: Option<&str>) -> String {
        match (value, indent) {
            (Value::Array(items), _) => {
                format!("[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            (Value::Object(entries), Some(indent)) => {
                let (inner, end) = (format!("{indent}{}", self.indent_unit()), self.line_end());
                let line = |(key, value): (&String, _)| {
                    format!(
                        "{end}{inner}{}: {}",
                        Value::from(&**key),
                        self.write(value, Some(&inner))
                    )
                };
                format!(
                    "{{{}{end}{indent}}}",
                    entries.iter().map(line).collect::<Vec<_>>().join(",")
                )
            }
            _ => value.to_string(),
        }
    }
}

/// Of two properties with one name, a host reads the last.
fn last<'o, 'a>(object: &'o Object<'a>, name: &str) -> Option<&'o ast::ObjectProp<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name)
}
