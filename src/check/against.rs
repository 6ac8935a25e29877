//! What would break for a host that still holds an earlier release's lists, or one of its views.

use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::Value;

use super::locate::matches;
use super::schema::{self, Side};
use super::{Finding, Subject, Survey, view_uri};
use crate::client::{Listing, entries, items, text};
use crate::diagnostic::{Diagnostic, Place, Source};

/// A line that is longer than this is not shown.
const MAX_LINE: usize = 400;

/// An earlier `chapplin list --json`.
pub struct Release {
    pub(super) listing: Listing,
    source: Arc<Source>,
}

impl Release {
    pub const HOW_TO_SAVE: &str = "at each release, run `chapplin list --json > released.json`";

    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        // The `>` of Windows PowerShell writes UTF-16.
        let text = match bytes.strip_prefix(b"\xff\xfe") {
            Some(wide) => {
                let units = wide.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
                String::from_utf16_lossy(&units.collect::<Vec<_>>())
            }
            None => String::from_utf8_lossy(bytes).into_owned(),
        };
        let source = Source::new(path, &text);
        let reason = match serde_json::from_str::<Listing>(&source.text) {
            Ok(listing) if listing.tools.iter().all(|tool| tool["name"].is_string()) => {
                return Ok(Self { listing, source });
            }
            Ok(_) => "a tool has no name".to_owned(),
            Err(error) => error.to_string(),
        };
        bail!(
            Diagnostic::error(format!("`{path}` is not a saved listing"))
                .in_file(path)
                .note(reason)
                .help(Self::HOW_TO_SAVE)
        )
    }

    pub(super) fn place(&self, key: &str, value: &str) -> Option<Place> {
        let value = regex_lite::escape(&Value::from(value).to_string());
        let found = matches(&format!(r#""{key}"\s*:\s*({value})"#), &self.source.text);
        let place = Place::new(&self.source, found.first()?.clone());
        let line = self.source.text.lines().nth(place.line_and_column().0 - 1)?;
        (line.len() <= MAX_LINE).then_some(place)
    }

    pub(super) fn compare(&self, survey: &Survey) -> Vec<Finding> {
        let (old, new) = (&self.listing, &survey.listing);
        let mut findings = Vec::new();
        for tool in &old.tools {
            match counterpart(tool, &new.tools, "name") {
                Some(now) => {
                    findings.extend(compare_tool(tool, now));
                    findings.extend(self.compare_view(tool, now, survey));
                }
                None => findings.push(removed("tool", "name", tool, Diagnostic::error)),
            }
        }
        for prompt in &old.prompts {
            match counterpart(prompt, &new.prompts, "name") {
                Some(now) => findings.extend(compare_prompt(prompt, now)),
                None => findings.push(removed("prompt", "name", prompt, Diagnostic::error)),
            }
        }
        for template in &old.resource_templates {
            if counterpart(template, &new.resource_templates, "uriTemplate").is_none() {
                let noun = "resource template";
                findings.push(removed(noun, "uriTemplate", template, Diagnostic::error));
            }
        }
        // Listed resources often come and go with the server's data, so this is no error.
        for resource in
            old.resources.iter().filter(|it| !survey.views.contains_key(text(&it["uri"])))
        {
            if counterpart(resource, &new.resources, "uri").is_none() {
                findings.push(removed("resource", "uri", resource, Diagnostic::warning));
            }
        }
        findings
    }

    /// The changes that break nothing, but that a host which reviews tools shows late.
    pub fn late_changes(&self, survey: &Survey) -> Vec<String> {
        let describe = |tool: &Value| {
            let name = text(&tool["name"]);
            let Some(old) = counterpart(tool, &self.listing.tools, "name") else {
                return Some(format!("`{name}` is new"));
            };
            let keys =
                ["title", "description", "annotations", "inputSchema", "outputSchema", "_meta"];
            let changed: Vec<_> = keys.into_iter().filter(|key| old[key] != tool[key]).collect();
            (!changed.is_empty()).then(|| format!("`{name}` has another {}", changed.join(", ")))
        };
        survey.listing.tools.iter().filter_map(describe).collect()
    }

    fn compare_view(&self, old: &Value, new: &Value, survey: &Survey) -> Vec<Finding> {
        let (name, Some(uri)) = (text(&new["name"]), view_uri(old)) else { return Vec::new() };
        let contents = match &survey.views[uri] {
            Ok(contents) => contents,
            Err(_) if view_uri(new) == Some(uri) => return Vec::new(),
            Err(_) => {
                let gone = Diagnostic::error(format!("the view `{uri}` of `{name}` is gone")).help(
                    "hosts ask for it for as long as they hold the old tool: keep serving it",
                );
                return vec![Subject::Tool(name.into()).finding(gone)];
            }
        };
        let Some(listed) = self.listing.resources.iter().find(|it| it["uri"] == uri) else {
            return Vec::new();
        };
        let before = &listed["_meta"]["ui"]["csp"];
        let added = entries(&contents["_meta"]["ui"]["csp"]).flat_map(|(list, origins)| {
            items(origins).iter().filter(move |it| !items(&before[list]).contains(it)).map(text)
        });
        let warn = |origin: &str| {
            Subject::App(name.into(), origin.into()).finding(
                Diagnostic::warning(format!("the view of `{name}` newly needs `{origin}`"))
                    .help("a host may run the new view under the old CSP: have it cope with that"),
            )
        };
        added.map(warn).collect()
    }
}

fn counterpart<'a>(of: &Value, among: &'a [Value], key: &str) -> Option<&'a Value> {
    among.iter().find(|it| it[key] == of[key])
}

fn removed(noun: &str, key: &'static str, old: &Value, level: fn(String) -> Diagnostic) -> Finding {
    let name = text(&old[key]);
    Subject::Removed(key, name.into()).finding(
        level(format!("the {noun} `{name}` is gone"))
            .help("hosts that hold the old list still ask for it: keep it for one more release"),
    )
}

fn compare_tool(old: &Value, new: &Value) -> Vec<Finding> {
    let name = text(&new["name"]);
    let mut findings = Vec::new();
    let may_call = |tool: &Value, caller: &str| {
        tool["_meta"]["ui"]["visibility"].as_array().is_none_or(|all| all.contains(&caller.into()))
    };
    for (caller, who) in [("model", "the model"), ("app", "views")] {
        if may_call(old, caller) && !may_call(new, caller) {
            let narrowed = Diagnostic::error(format!("{who} can no longer call `{name}`"))
                .help("keep its `visibility` for one more release");
            findings.push(Subject::Tool(name.into()).finding(narrowed));
        }
    }
    if old["annotations"]["readOnlyHint"] == true && new["annotations"]["readOnlyHint"] != true {
        let writes = Diagnostic::warning(format!("`{name}` is no longer read-only"))
            .help("a host that holds the old list may run it without asking: give it a new name");
        findings.push(Subject::Tool(name.into()).finding(writes));
    }
    if old["outputSchema"].is_object() && !new["outputSchema"].is_object() {
        let lost = Diagnostic::error(format!("`{name}` no longer has an output schema"))
            .help("a client that holds the old one refuses a result without structured content");
        findings.push(Subject::Tool(name.into()).finding(lost));
    }
    for (side, key) in [(Side::Input, "inputSchema"), (Side::Output, "outputSchema")] {
        if !old[key].is_object() || !new[key].is_object() {
            continue;
        }
        let (noun, help) = match side {
            Side::Input => (
                "argument",
                "hosts and views go on sending what the old schema allowed: accept that too, or add a new tool",
            ),
            Side::Output => (
                "output field",
                "old views read the old form, and clients check results against it: keep it, and add a new field",
            ),
        };
        for change in schema::breaking_changes(&old[key], &new[key], side) {
            let subject = match (change.path.as_str(), side) {
                ("", Side::Input) => format!("the input of `{name}`"),
                ("", Side::Output) => format!("the output of `{name}`"),
                (path, _) => format!("the {noun} `{path}` of `{name}`"),
            };
            let field = change.path.rsplit('.').next().unwrap_or_default().trim_end_matches("[]");
            let broken = Diagnostic::error(format!("{subject} {}", change.what)).help(help);
            findings.push(Subject::Field(name.into(), side, field.into()).finding(broken));
        }
    }
    findings
}

fn compare_prompt(old: &Value, new: &Value) -> Vec<Finding> {
    let name = text(&new["name"]);
    let is_required = |argument: &Value| argument["required"] == true;
    let newly_required = items(&new["arguments"]).iter().filter(|argument| {
        is_required(argument)
            && !counterpart(argument, items(&old["arguments"]), "name").is_some_and(is_required)
    });
    let report = |argument: &Value| {
        let argument = text(&argument["name"]);
        Subject::Prompt(name.into()).finding(
            Diagnostic::error(format!(
                "the argument `{argument}` of the prompt `{name}` is now required"
            ))
            .help("hosts that hold the old list do not ask for it: give it a default"),
        )
    };
    newly_required.map(report).collect()
}
