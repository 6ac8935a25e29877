//! An upstream's names and URIs with the prefix, and without.

use serde_json::Value;

/// Where a listing or a result names a view.
const VIEW_POINTERS: [&str; 3] =
    ["/_meta/ui/resourceUri", "/_meta/ui~1resourceUri", "/_meta/openai~1outputTemplate"];

pub(super) struct Prefix(pub String);

impl Prefix {
    /// It becomes the host of URIs, which has no case.
    pub fn new(text: &str) -> Result<Self, String> {
        let fits = |it: u8| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
        match text.bytes().all(fits) {
            true => Ok(Self(text.to_owned())),
            false => Err("needs a prefix of only `a-z 0-9 _ -`".into()),
        }
    }

    pub fn name(&self, name: &str) -> String {
        if self.0.is_empty() { name.to_owned() } else { format!("{}_{name}", self.0) }
    }

    /// The scheme stays, since hosts know a view by `ui://`.
    pub fn uri(&self, uri: &str) -> String {
        match uri.split_once(':').filter(|_| !self.0.is_empty()) {
            Some((scheme, rest)) => match rest.strip_prefix("//") {
                Some(rest) => format!("{scheme}://{}/{rest}", self.0),
                None => format!("{scheme}:{}:{rest}", self.0),
            },
            None => uri.to_owned(),
        }
    }

    /// The upstream's own URI.
    pub fn strip(&self, uri: &str) -> Option<String> {
        if self.0.is_empty() {
            return Some(uri.to_owned());
        }
        let (scheme, rest) = uri.split_once(':')?;
        let (slashes, rest, end) =
            rest.strip_prefix("//").map_or(("", rest, ':'), |it| ("//", it, '/'));
        let (prefix, rest) = rest.split_once(end)?;
        prefix.eq_ignore_ascii_case(&self.0).then(|| format!("{scheme}:{slashes}{rest}"))
    }

    /// Rewrites the URI at `pointer`, if there is one.
    pub fn rewrite(&self, value: &mut Value, pointer: &str) {
        if let Some(Value::String(uri)) = value.pointer_mut(pointer) {
            *uri = self.uri(uri);
        }
    }

    pub fn rewrite_views(&self, value: &mut Value) {
        if value.get("_meta").is_some() {
            VIEW_POINTERS.iter().for_each(|pointer| self.rewrite(value, pointer));
        }
    }

    /// Rewrites a link or an embedded resource. A client fetches a web address by itself.
    pub fn rewrite_block(&self, block: &mut Value) {
        let is_web = |uri: &str| uri.starts_with("https://") || uri.starts_with("http://");
        match block["type"].as_str() {
            Some("resource") => self.rewrite(block, "/resource/uri"),
            Some("resource_link") if !block["uri"].as_str().is_some_and(is_web) => {
                self.rewrite(block, "/uri")
            }
            _ => {}
        }
    }
}

/// The views that a tool's listing names.
pub(super) fn views(tool: &Value) -> impl Iterator<Item = &str> {
    VIEW_POINTERS.iter().filter_map(|pointer| tool.pointer(pointer)?.as_str())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_uri_comes_back_as_it_was(prefix in "[a-z_-]{0,4}", uri in "[a-z]{1,4}:[/:a-zA-Z?#é]{0,12}") {
            let prefix = Prefix::new(&prefix).unwrap();
            prop_assert_eq!(prefix.strip(&prefix.uri(&uri)), Some(uri));
        }
    }
}
