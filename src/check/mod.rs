//! `chapplin check`: what hosts would refuse in a server, and what a release would break.
//!
//! The rules read what the server sends, so they apply to any server. [`Locator`] then finds each
//! finding's place in the project's source, if there is a project.

mod against;
mod locate;
mod schema;
mod tools;
mod urls;
mod views;

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use crate::client::{Client, Listing, RpcError, items};
use crate::diagnostic::Diagnostic;
pub use against::Release;
pub use locate::Locator;

/// A host's directory of servers, which asks more of one than the host itself does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Directory {
    Claude,
    Chatgpt,
}

/// All that the rules need to know of a server.
pub struct Survey {
    pub name: String,
    pub listing: Listing,
    /// For each view's URI, its contents or why it cannot be read.
    pub views: BTreeMap<String, Result<Value, String>>,
}

/// A diagnostic that has no place yet, and what it is about.
struct Finding {
    subject: Subject,
    diagnostic: Diagnostic,
}

#[derive(Clone)]
enum Subject {
    Tool(String),
    /// A tool, and the name of a field somewhere in its input or output.
    Field(String, schema::Side, String),
    /// A tool, and text to look for in its `app()`.
    App(String, String),
    Prompt(String),
    /// What only the earlier release has, by the key and the value that name it there.
    Removed(&'static str, String),
}

impl Subject {
    fn finding(&self, diagnostic: Diagnostic) -> Finding {
        Finding { subject: self.clone(), diagnostic }
    }
}

impl Survey {
    /// Also reads the views that `release` had, since hosts go on asking for those.
    pub fn take(client: &mut Client, release: Option<&Release>) -> Result<Self> {
        let listing = client.listing()?;
        let earlier = release.iter().flat_map(|release| &release.listing.tools);
        let mut views = BTreeMap::new();
        for uri in listing.tools.iter().chain(earlier).filter_map(view_uri) {
            if views.contains_key(uri) {
                continue;
            }
            let contents = match client.read_resource(uri) {
                Ok(result) => {
                    items(&result["contents"]).first().cloned().ok_or("it has no contents".into())
                }
                Err(error) if error.is::<RpcError>() => Err(error.to_string()),
                Err(error) => return Err(error),
            };
            views.insert(uri.to_owned(), contents);
        }
        Ok(Self { name: client.server_name().to_owned(), listing, views })
    }
}

pub struct Options<'a> {
    pub directory: Option<Directory>,
    pub release: Option<&'a Release>,
    /// The URL that users give their host, if it is known.
    pub public_url: Option<&'a str>,
}

/// Every finding, in source order.
pub fn check(survey: &Survey, options: &Options, locator: &Locator) -> Vec<Diagnostic> {
    let mut findings = tools::check(survey, options.directory);
    let mut diagnostics = Vec::new();
    for tool in &survey.listing.tools {
        let Some(uri) = view_uri(tool) else { continue };
        let view = views::View::new(tool, uri, survey);
        findings.extend(view.check(options));
        diagnostics.extend(view.blocked_urls(locator));
    }
    findings.extend(options.release.iter().flat_map(|release| release.compare(survey)));
    diagnostics.extend(findings.into_iter().map(|it| locator.locate(it, options.release)));
    diagnostics.sort_by(|a, b| a.position().cmp(&b.position()));
    diagnostics.dedup();
    diagnostics
}

fn view_uri(tool: &Value) -> Option<&str> {
    let meta = &tool["_meta"];
    let keys =
        [&meta["ui"]["resourceUri"], &meta["ui/resourceUri"], &meta["openai/outputTemplate"]];
    keys.into_iter().find_map(Value::as_str)
}

impl Directory {
    fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude's directory",
            Self::Chatgpt => "ChatGPT's directory",
        }
    }

    /// What the directory also asks for, and no program can check.
    pub fn left_to_you(self) -> &'static str {
        match self {
            Self::Claude => {
                "Claude's directory also wants OAuth or no sign-in, reads and writes in separate tools, a privacy\n\
                 policy, a support contact, a reviewer's account, and 3 to 5 screenshots of the views."
            }
            Self::Chatgpt => {
                "ChatGPT's directory also wants a verified publisher and domain, a privacy policy, a support\n\
                 contact, a reviewer's account, test cases and a recording."
            }
        }
    }
}
