//! Matching URIs against a template (the part of RFC 6570 that can be read backwards).

use percent_encoding::percent_decode_str;
use regex_lite::Regex;

use crate::Object;

/// `{name}` is one segment, `{+name}` is several, and a final `{?a,b}` is an optional query.
pub(crate) struct UriTemplate {
    pattern: Regex,
    path: Vec<String>,
    query: Vec<String>,
    /// Of two templates that match, the one with more fixed text wins.
    pub fixed_length: usize,
}

impl UriTemplate {
    pub fn parse(template: &str) -> Result<Self, String> {
        let (mut path, mut query) = (Vec::new(), Vec::new());
        let (mut pattern, mut fixed_length) = (String::from("^"), 0);
        let mut rest = template;
        loop {
            let (fixed, tail) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
            if fixed.contains('}') {
                return Err("a `}` has no `{`".into());
            }
            pattern += &regex_lite::escape(fixed);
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
                pattern += "([^?#]+)";
                path.push(name.to_owned());
            } else {
                pattern += "([^/?#]+)";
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
                return Err(format!("`{name}` stands twice"));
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

    /// The variables, percent-decoded, if `uri` matches.
    pub fn matches(&self, uri: &str) -> Option<Object> {
        let (path, query) = match uri.split_once('?') {
            Some(parts) if !self.query.is_empty() => parts,
            _ => (uri, ""),
        };
        let captures = self.pattern.captures(path)?;
        let in_path = self.path.iter().zip(captures.iter().skip(1).flatten());
        let in_path = in_path.map(|(name, found)| (name.as_str(), found.as_str()));
        let in_query = query.split('&').filter_map(|pair| pair.split_once('='));
        let in_query = in_query.filter(|(name, _)| self.query.iter().any(|known| known == name));
        in_path
            .chain(in_query)
            .map(|(name, text)| {
                let text = percent_decode_str(text).decode_utf8().ok()?;
                Some((name.to_owned(), text.into()))
            })
            .collect()
    }
}
