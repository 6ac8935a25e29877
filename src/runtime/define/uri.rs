//! One spelling for all the URIs that RFC 3986 (section 6.2) makes equivalent.

use std::fmt::Write as _;
use std::ops::Range;

/// The key under which equivalent URIs compare equal. It is for lookups: show a client the spelling
/// that it sent.
pub(crate) fn normalize_uri(uri: &str) -> String {
    let mut uri = simplify(&normalize_escapes(uri));
    for range in case_insensitive_parts(&uri) {
        uri[range].make_ascii_lowercase();
    }
    uri
}

/// Percent-encodes what a URI cannot hold, such as spaces and non-ASCII text, and decodes what needs
/// no escape. A reserved character stays as it is written, since `%2F` and `/` differ in meaning.
pub(super) fn normalize_escapes(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        let digit = |index: usize| char::from(*after.get(index)?).to_digit(16);
        let (byte, kept, length) = match (first, digit(0), digit(1)) {
            (b'%', Some(high), Some(low)) => ((high * 16 + low) as u8, "-._~", 3),
            _ => (*first, "-._~:/?#[]@!$&'()*+,;=", 1),
        };
        if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
            normal.push(byte.into());
        } else {
            let _ = write!(normal, "%{byte:02X}");
        }
        rest = &rest[length..];
    }
    normal
}

/// The byte ranges of the scheme and of the host with its port. A missing host is an empty range.
pub(super) fn case_insensitive_parts(uri: &str) -> [Range<usize>; 2] {
    let Some((scheme, rest)) = uri.split_once(':') else {
        return [0..0, 0..0];
    };
    let (start, rest) = match rest.strip_prefix("//") {
        Some(rest) => (scheme.len() + 3, rest),
        None => (scheme.len() + 1, ""),
    };
    let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
    let user_length = authority.rfind('@').map_or(0, |at| at + 1);
    [0..scheme.len(), start + user_length..start + authority.len()]
}

/// Resolves the segments `.` and `..`. For HTTP, also drops the default port and fills an empty path.
pub(super) fn simplify(uri: &str) -> String {
    let [scheme, host] = case_insensitive_parts(uri);
    let (mut origin, rest) = uri.split_at(host.end);
    let (mut path, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    for (name, port) in [("http", ":80"), ("https", ":443")] {
        if uri[scheme.clone()].eq_ignore_ascii_case(name) && !host.is_empty() {
            origin = origin.strip_suffix(port).or(origin.strip_suffix(':')).unwrap_or(origin);
            path = if path.is_empty() { "/" } else { path };
        }
    }
    let Some(path) = path.strip_prefix('/') else {
        return uri.to_owned();
    };
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    if matches!(path.rsplit('/').next(), Some("." | "..")) {
        segments.push("");
    }
    format!("{origin}/{}{query}", segments.join("/"))
}
