//! Matching URIs against a template (the part of RFC 6570 that can be read backwards).

use std::ops::Range;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;

use super::uri::{case_insensitive_parts, normalize_escapes, simplify};
use crate::Object;

/// `{name}` is one segment, `{+name}` is several, and a final `{?a,b}` is an optional query.
pub(crate) struct UriTemplate {
    pattern: Regex,
    path: Vec<String>,
    query: Vec<String>,
    /// Of two templates that match, the one with more fixed text wins.
    pub fixed_length: usize,
}

/// The spellings of one URI that are tried against each template, in order.
pub(crate) struct Spellings(Vec<String>);

impl Spellings {
    pub fn of(uri: &str) -> Self {
        let plain = normalize_escapes(uri);
        // In the first, dots that the client escaped are still a variable's text. The last is for a
        // template that names a default port.
        let mut all = vec![normalize_escapes(&simplify(uri)), simplify(&plain), plain];
        all.dedup();
        Self(all)
    }
}

impl UriTemplate {
    pub fn parse(template: &str) -> Result<Self, String> {
        let (mut path, mut query) = (Vec::new(), Vec::new());
        let (mut pattern, mut fixed_length) = (String::from("^"), 0);
        let caseless = case_insensitive_parts(template);
        let mut rest = template;
        loop {
            let (fixed, tail) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
            if fixed.contains('}') {
                return Err("a `}` has no `{`".into());
            }
            pattern += &fixed_pattern(fixed, template.len() - rest.len(), &caseless);
            fixed_length += fixed.len();
            let Some(tail) = tail.strip_prefix('{') else {
                break;
            };
            let (expression, tail) = tail.split_once('}').ok_or("a `{` has no `}`")?;
            if let Some(names) = expression.strip_prefix('?') {
                if !tail.is_empty() {
                    return Err(format!("`{{{expression}}}` must come last"));
                }
                query.extend(names.split(',').map(str::to_owned));
            } else if let Some(name) = expression.strip_prefix('+') {
                pattern += "((?:[^?#%]|%..)+)";
                path.push(name.to_owned());
            } else {
                pattern += "((?:[^/?#%]|%..)+)";
                path.push(expression.to_owned());
            }
            rest = tail;
        }

        let names: Vec<_> = path.iter().chain(&query).collect();
        for (index, name) in names.iter().enumerate() {
            let plain = name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            if name.is_empty() || !plain {
                return Err(format!(
                    "`{name}` is no variable: write `{{name}}`, `{{+name}}` or `{{?a,b}}`"
                ));
            }
            if names[..index].contains(name) {
                return Err(format!("`{name}` appears twice"));
            }
        }
        let pattern = Regex::new(&(pattern + "$")).map_err(|error| error.to_string())?;
        Ok(Self { pattern, path, query, fixed_length })
    }

    /// The variables that every matching URI has.
    pub fn path_variables(&self) -> &[String] {
        &self.path
    }

    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.path.iter().chain(&self.query)
    }

    /// The variables, percent-decoded, if `uri` matches. A variable keeps its case even in the
    /// host, where `users://{name}` puts it.
    pub fn matches(&self, uri: &Spellings) -> Option<Object> {
        uri.0.iter().find_map(|spelling| self.capture(spelling))
    }

    fn capture(&self, uri: &str) -> Option<Object> {
        let (path, query) = match uri.split_once('?') {
            Some(parts) if !self.query.is_empty() => parts,
            _ => (uri, ""),
        };
        let captures = self.pattern.captures(path)?;
        let in_path = self.path.iter().zip(captures.iter().skip(1).flatten());
        let in_path = in_path.map(|(name, found)| (name.as_str(), found.as_str()));
        let in_query = query.split('&').filter_map(|pair| pair.split_once('='));
        let in_query = in_query.filter_map(|(name, text)| {
            let known = self.query.iter().find(|known| normalize_escapes(known) == name)?;
            Some((known.as_str(), text))
        });
        in_path
            .chain(in_query)
            .map(|(name, text)| {
                let text = percent_decode_str(text).decode_utf8().ok()?;
                Some((name.to_owned(), text.into()))
            })
            .collect()
    }
}

/// The pattern for fixed text that starts at the byte `offset` of its template.
fn fixed_pattern(text: &str, offset: usize, caseless: &[Range<usize>]) -> String {
    let escape = |part: &str| regex_lite::escape(&normalize_escapes(part));
    let within = |index: usize| index.saturating_sub(offset).min(text.len());
    let (mut pattern, mut done) = (String::new(), 0);
    for range in caseless {
        let (start, end) = (within(range.start), within(range.end));
        pattern += &format!("{}(?i:{})", escape(&text[done..start]), escape(&text[start..end]));
        done = end;
    }
    pattern + &escape(&text[done..])
}
