//! The rules for a tool's name, annotations and schemas.

use std::collections::HashSet;

use serde_json::Value;

use super::schema::{Side, resolve};
use super::{Directory, Finding, Subject, Survey};
use crate::client::{entries, items, text};
use crate::codegen::{MAX_HOST_NAME, fits_tool_name};
use crate::diagnostic::Diagnostic;

/// The longest name of a tool in Claude Code, with the prefix that it adds.
const MAX_PREFIXED_NAME: usize = 128;

pub fn check(survey: &Survey, directory: Option<Directory>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen = HashSet::new();
    for tool in &survey.listing.tools {
        let name = text(&tool["name"]);
        let mut about_tool = Vec::from_iter(check_name(name, &survey.name, directory));
        if !seen.insert(name) {
            about_tool.push(
                Diagnostic::error(format!("two tools are named `{name}`"))
                    .help("a host calls a tool by name, so rename one of them"),
            );
        }
        about_tool.extend(directory.and_then(|directory| missing_for(directory, tool)));
        about_tool.extend(check_roots(tool));
        findings.extend(about_tool.into_iter().map(|it| Subject::Tool(name.into()).finding(it)));
        findings.extend(check_arguments(tool));
        for (side, key) in [(Side::Input, "inputSchema"), (Side::Output, "outputSchema")] {
            let root = &tool[key];
            Walk { tool: name, side, root, findings: &mut findings }.children(root, "");
        }
    }
    findings
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(fits_tool_name)
}

fn check_name(name: &str, server: &str, directory: Option<Directory>) -> Option<Diagnostic> {
    let prefixed = format!("mcp__{server}__{name}");
    let too_long = |limit| format!("the name `{name}` has over {limit} characters");
    Some(if !is_plain(name) {
        Diagnostic::error(format!("hosts refuse a tool named `{name}`"))
            .help("use only `A-Z a-z 0-9 _ - .`")
    } else if prefixed.len() > MAX_PREFIXED_NAME {
        Diagnostic::error(format!("Claude Code leaves out the tool `{name}`"))
            .note(format!(
                "it calls it `{prefixed}`, which has over {MAX_PREFIXED_NAME} characters"
            ))
            .help("shorten the name of the tool, or of the server")
    } else if name.len() <= MAX_HOST_NAME {
        return None;
    } else if directory == Some(Directory::Claude) {
        Diagnostic::error(too_long(MAX_HOST_NAME)).help("Claude's directory refuses it: shorten it")
    } else {
        Diagnostic::warning(too_long(MAX_HOST_NAME)).help("some hosts cut or refuse it: shorten it")
    })
}

fn missing_for(directory: Directory, tool: &Value) -> Option<Diagnostic> {
    let annotations = &tool["annotations"];
    let is_blank = |value| text(value).trim().is_empty();
    let lacks = |hint: &str| !annotations[hint].is_boolean();
    let effect = "`.read_only()` or `.destructive(true|false)`";
    let rules = [
        (is_blank(&tool["description"]), "description", "`.description(…)`"),
        (
            directory == Directory::Claude && is_blank(&annotations["title"]),
            "annotations.title",
            "`.title(…)`",
        ),
        (lacks("readOnlyHint"), "readOnlyHint", effect),
        (lacks("destructiveHint"), "destructiveHint", effect),
        (
            directory == Directory::Chatgpt && lacks("openWorldHint"),
            "openWorldHint",
            "`.open_world(true|false)`",
        ),
    ];
    let missing = rules.into_iter().filter(|rule| rule.0).map(|(_, key, call)| (key, call));
    let (keys, mut calls): (Vec<_>, Vec<_>) = missing.unzip();
    calls.dedup();
    let (title, name) = (directory.title(), text(&tool["name"]));
    (!keys.is_empty()).then(|| {
        Diagnostic::error(format!("{title} requires `{}` on the tool `{name}`", keys.join("`, `")))
            .help(format!("add {}", calls.join(", and ")))
    })
}

fn check_roots(tool: &Value) -> Vec<Diagnostic> {
    let (name, input) = (text(&tool["name"]), &tool["inputSchema"]);
    let mut found = Vec::new();
    for (side, schema) in [("input", Some(input)), ("output", tool.get("outputSchema"))] {
        if schema.is_some_and(|schema| schema["type"] != "object") {
            found.push(
                Diagnostic::error(format!("the {side} schema of `{name}` is not of an object"))
                    .note("a client that checks the list then drops every tool")
                    .help(r#"give it `"type": "object"`"#),
            );
        }
    }
    if let Some(union) = ["anyOf", "oneOf", "allOf"].iter().find(|key| input.get(key).is_some()) {
        found.push(
            Diagnostic::error(format!("the input schema of `{name}` has `{union}` at its root"))
                .note("Claude and ChatGPT refuse every request that offers such a tool")
                .help("merge the alternatives into one object, or put them under an argument"),
        );
    } else if input["type"] == "object" && !input["properties"].is_object() {
        found.push(
            Diagnostic::warning(format!("the input schema of `{name}` has no `properties`"))
                .help(r#"OpenAI's validators refuse that: add `"properties": {}`"#),
        );
    }
    found
}

fn check_arguments(tool: &Value) -> impl Iterator<Item = Finding> {
    let name = text(&tool["name"]);
    let arguments = entries(&tool["inputSchema"]["properties"]).map(|(argument, _)| argument);
    arguments.filter(|it| !is_plain(it) || it.len() > MAX_HOST_NAME).map(move |argument| {
        Subject::Field(name.into(), Side::Input, argument.clone()).finding(
            Diagnostic::error(format!(
                "Claude Code leaves out the tool `{name}`, for its argument `{argument}`"
            ))
            .help(format!("name it with 1 to {MAX_HOST_NAME} of `A-Z a-z 0-9 _ - .`")),
        )
    })
}

/// Visits each schema inside a tool's input or output schema.
struct Walk<'a> {
    tool: &'a str,
    side: Side,
    root: &'a Value,
    findings: &'a mut Vec<Finding>,
}

impl Walk<'_> {
    fn children(&mut self, schema: &Value, field: &str) {
        for (name, property) in entries(&schema["properties"]) {
            if property.is_boolean() && std::ptr::eq(schema, self.root) {
                let rule = format!("the schema of `{name}` in `{}` is `{property}`", self.tool);
                let help = "some clients then drop every tool: write `{}` for any value";
                self.report(name, Diagnostic::error(rule).help(help));
            }
            self.visit(property, name);
        }
        let lists = ["anyOf", "oneOf", "allOf", "prefixItems"].map(|key| items(&schema[key]));
        let definitions =
            ["$defs", "definitions"].into_iter().flat_map(|key| entries(&schema[key]));
        let single =
            ["items", "additionalProperties"].into_iter().filter_map(|key| schema.get(key));
        for child in lists.into_iter().flatten().chain(single).chain(definitions.map(|it| it.1)) {
            self.visit(child, field);
        }
    }

    fn visit(&mut self, schema: &Value, field: &str) {
        if let Some(target) = schema["$ref"].as_str()
            && resolve(self.root, target).is_none()
        {
            let rule = format!("a schema of `{}` refers to `{target}`, which it lacks", self.tool);
            let help = "hosts fetch no schema: write it in place, or under `$defs`";
            self.report(field, Diagnostic::error(rule).help(help));
        }
        if schema["type"] == "array"
            && ["items", "prefixItems"].iter().all(|it| schema[it].is_null())
        {
            let rule = format!("the list `{field}` of `{}` has no `items`", self.tool);
            let help = r#"OpenAI's validators refuse that: add `"items": {}`"#;
            self.report(field, Diagnostic::warning(rule).help(help));
        }
        self.children(schema, field);
    }

    fn report(&mut self, field: &str, diagnostic: Diagnostic) {
        self.findings
            .push(Subject::Field(self.tool.into(), self.side, field.into()).finding(diagnostic));
    }
}
