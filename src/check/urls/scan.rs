//! Finding the URLs that are written in TypeScript, CSS or HTML, and telling from the text before each
//! what is done with it. A URL that is put together at run time is not found.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::origin::{Origin, PATTERN};
use crate::diagnostic::Source;

/// How much of the text before a URL is looked at.
const CONTEXT_BYTES: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Connect,
    Resource,
    Frame,
    /// Shown or opened by the host, which no CSP limits.
    Link,
    Unknown,
}

pub struct Found {
    /// An index into the sources.
    pub file: usize,
    pub range: Range<usize>,
    pub origin: Origin,
    pub used: Use,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

static URL: LazyLock<Regex> = LazyLock::new(|| regex(PATTERN));
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"\b(?:const|let|var)\s+(\w+)\s*(?::\s*\w+\s*)?=\s*(?:new URL\(\s*)?["'`]$"#)
});
/// The first that matches the end of the text before a URL, or before a constant that holds one, decides.
static CONTEXTS: LazyLock<Vec<(Regex, Use)>> = LazyLock::new(|| {
    let opening = r#"\s*\{?\s*(?:new URL\(\s*(?:[^(),]*,\s*)?)?["'`]?(?:\$\{\s*)?$"#;
    let contexts = [
        (r"\b(?:fetch|WebSocket|EventSource|Request|sendBeacon|axios(?:\.\w+)?)\(", Use::Connect),
        (r#"\.open\(\s*["'](?i:get|post|put|patch|delete|head)["']\s*,"#, Use::Connect),
        (r"<iframe\b[^<]*\bsrc\s*=", Use::Frame),
        (r"<link\b[^<]*\bhref\s*=|\b(?:src|src[sS]et|poster)\s*=", Use::Resource),
        (r#"\b(?:url|import|Audio)\(|\b(?:import|from)\s*["']"#, Use::Resource),
        (r"\b(?:href|placeholder|title|alt|cite|xmlns(?::\w+)?)\s*=", Use::Link),
        (r"\b(?:openLink|open)\((?:\s*\{\s*url\s*:)?|\bhref\s*:", Use::Link),
    ];
    contexts.map(|(before, used)| (regex(&format!("(?:{before}){opening}")), used)).into()
});

/// Also follows a constant that holds a URL to where it is used, in any of the files.
pub fn urls(sources: &[Arc<Source>]) -> Vec<Found> {
    let codes: Vec<_> = sources.iter().map(|source| without_comments(&source.text)).collect();
    let mut all = Vec::new();
    for (file, code) in codes.iter().enumerate() {
        for (range, origin) in origins(code) {
            let before = before(code, range.start);
            let uses = match (use_after(before), CONSTANT.captures(before)) {
                (Use::Unknown, Some(constant)) => uses_of(&constant[1], &codes),
                // It does not start a string, so it is part of a sentence.
                (Use::Unknown, None) if !before.ends_with(['"', '\'', '`']) => continue,
                (used, _) => vec![used],
            };
            let found = |used| Found { file, range: range.clone(), origin: origin.clone(), used };
            all.extend(uses.into_iter().map(found));
        }
    }
    all
}

/// Only the URLs whose use is written beside them.
pub fn direct_urls(source: &Source) -> Vec<Found> {
    let found = origins(&source.text).map(|(range, origin)| Found {
        file: 0,
        used: use_after(before(&source.text, range.start)),
        range,
        origin,
    });
    found.filter(|it| it.used != Use::Unknown).collect()
}

fn origins(code: &str) -> impl Iterator<Item = (Range<usize>, Origin)> {
    let is_whole = |end: usize| !["${", ".${", ":${"].iter().any(|it| code[end..].starts_with(it));
    let whole = URL.find_iter(code).filter(move |url| is_whole(url.end()));
    let parsed = whole.filter_map(|url| Some((url.range(), Origin::parse(url.as_str())?)));
    parsed.filter(|(_, origin)| !origin.is_namespace())
}

fn before(code: &str, end: usize) -> &str {
    &code[code.ceil_char_boundary(end.saturating_sub(CONTEXT_BYTES))..end]
}

fn use_after(before: &str) -> Use {
    let context = CONTEXTS.iter().find(|(pattern, _)| pattern.is_match(before));
    context.map_or(Use::Unknown, |(_, used)| *used)
}

fn uses_of(constant: &str, codes: &[String]) -> Vec<Use> {
    let name = regex(&format!(r"\b{constant}\b"));
    let mentions =
        codes.iter().flat_map(|code| name.find_iter(code).map(|it| before(code, it.start())));
    let mut uses: Vec<_> = mentions.map(use_after).collect();
    uses.sort();
    uses.dedup();
    // The declaration itself is an unknown use, which counts only if there is no other.
    if uses.len() > 1 {
        uses.retain(|it| *it != Use::Unknown);
    }
    uses
}

/// Comments become spaces, so that every other byte keeps its offset.
fn without_comments(text: &str) -> String {
    // Strings and URLs are matched only so that the slashes in them start no comment. An apostrophe in
    // JSX text looks like a quote, so a quoted string never goes past its line.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#""(?:[^"\\\n]|\\.)*"|\B'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|://|\\.|(//.*|/\*(?s:.*?)\*/)"#,
        )
    });
    let blank = |token: &regex_lite::Captures| match token.get(1) {
        Some(comment) => " ".repeat(comment.len()),
        None => token[0].to_owned(),
    };
    TOKEN.replace_all(text, blank).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn uses(code: &str) -> Vec<Use> {
        urls(&[Source::new("view.tsx", code)]).into_iter().map(|it| it.used).collect()
    }

    #[test]
    fn the_text_before_a_url_tells_its_use() {
        use Use::*;
        let cases: &[(&str, &[Use])] = &[
            ("await fetch(\n  `https://a.test/${id}`)", &[Connect]),
            ("new WebSocket('wss://a.test')", &[Connect]),
            ("request.open(\"GET\", \"https://a.test\")", &[Connect]),
            ("<img alt=\"\" src={\"https://a.test/a.png\"} />", &[Resource]),
            ("<iframe title=\"map\"\n src=\"https://a.test\" />", &[Frame]),
            ("<link rel=\"stylesheet\" href=\"https://a.test\" />", &[Resource]),
            ("a { background: url(https://a.test/a.png) }", &[Resource]),
            ("@import \"https://a.test/a.css\";", &[Resource]),
            ("<a href=\"https://a.test\">https://a.test</a>", &[Link]),
            ("app.openLink({ url: \"https://a.test\" })", &[Link]),
            (
                "const API = \"https://a.test\"; fetch(`${API}/x`); <img src={API + p} />",
                &[Connect, Resource],
            ),
            ("const API = \"https://a.test\"; fetch(new URL(\"/x\", API))", &[Connect]),
            ("const DOCS = \"https://a.test\"; openLink(DOCS)", &[Link]),
            ("const tiles = [\"https://a.test\"]", &[Unknown]),
            ("// fetch(\"https://a.test\")\n/* <img src=\"https://a.test\"> */", &[]),
            ("const all = \"*/*\"; fetch(\"https://a.test\") /* é */", &[Connect]),
            ("<p>Don't go to https://a.test</p><img src='https://a.test' />", &[Resource]),
            ("<p>Data from https://a.test</p>", &[]),
            ("fetch(`https://api.${domain}/`)", &[]),
            ("createElementNS(\"http://www.w3.org/2000/svg\")", &[]),
        ];
        for (code, expected) in cases {
            assert_eq!(uses(code), *expected, "{code}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_place_is_the_url_itself(code in r#"(https://a\.test|fetch\(|const a = |//|/\*|\*/|[é"'`\\\n a])*"#) {
            for found in urls(&[Source::new("view.tsx", &code)]) {
                prop_assert!(code[found.range].starts_with("https://a.test"));
            }
        }
    }
}
