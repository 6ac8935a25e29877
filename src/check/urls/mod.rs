//! The URLs in a view's code that its CSP does not allow.

mod origin;
mod scan;

use std::sync::Arc;

use serde_json::Value;

use crate::client::{entries, items, text};
use crate::diagnostic::{Diagnostic, Place, Source};
pub use origin::Origin;
use scan::{Found, Use};

/// An error where the code plainly loads the URL, and a warning where it only holds one.
pub fn blocked(tool: &str, csp: &Value, sources: &[Arc<Source>]) -> Vec<Diagnostic> {
    let report = |found: Found| {
        let place = Place::new(&sources[found.file], found.range.clone());
        Some(judge(tool, csp, &found)?.at(place, ""))
    };
    scan::urls(sources).into_iter().filter_map(report).collect()
}

/// A bundle also holds libraries' code that may never run, so a finding here is only a warning.
pub fn blocked_in_html(tool: &str, csp: &Value, html: &Arc<Source>) -> Vec<Diagnostic> {
    let found = scan::direct_urls(html).into_iter().filter_map(|it| judge(tool, csp, &it));
    let soften = |it: Diagnostic| Diagnostic { help: it.help, ..Diagnostic::warning(it.message) };
    found.map(|it| soften(it).in_file(&html.path)).collect()
}

fn judge(tool: &str, csp: &Value, found: &Found) -> Option<Diagnostic> {
    let allows = |list: &Value| {
        items(list)
            .iter()
            .filter_map(|it| Origin::parse(text(it)))
            .any(|it| it.allows(&found.origin))
    };
    let origin = &found.origin;
    let (list, method, verb) = match found.used {
        Use::Connect => ("connectDomains", "connect_domains", "connects to"),
        Use::Resource => ("resourceDomains", "resource_domains", "loads from"),
        Use::Frame => ("frameDomains", "frame_domains", "frames"),
        Use::Link => return None,
        Use::Unknown if entries(csp).any(|(_, list)| allows(list)) => return None,
        Use::Unknown => {
            let rule =
                format!("the view of `{tool}` names `{origin}`, which its CSP does not allow");
            let help = "if the view loads it, add it to `connect_domains` or `resource_domains` in `app()`";
            return Some(Diagnostic::warning(rule).help(help));
        }
    };
    (!allows(&csp[list])).then(|| {
        Diagnostic::error(format!(
            "the view of `{tool}` {verb} `{origin}`, which its CSP does not allow"
        ))
        .help(format!("in the tool's `app()`, add `.{method}([\"{origin}\"])`"))
    })
}
