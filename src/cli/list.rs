//! `chapplin list`.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::print;
use super::target::Target;
use super::terminal::Elicitation;
use crate::client::arguments::Shape;
use crate::client::{Client, Listing, entries, items, text};

/// Show the tools, resources and prompts that a server offers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin list
  chapplin list --url https://example.com/mcp
  chapplin list --json > released.json    for `chapplin check --against`")]
pub struct Args {
    /// Print { tools, resources, resourceTemplates, prompts }, as the server sent them
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(folder: &Path, args: &Args) -> Result<()> {
    let listing = args.target.with_client(folder, Elicitation::Unavailable, Client::listing)?;
    match args.json {
        true => print::json(&listing),
        false => print::text(&describe(&listing)),
    }
}

fn describe(listing: &Listing) -> String {
    let sections = [
        section("Tools", &listing.tools, tool),
        section("Resources", &listing.resources, |it| text(&it["uri"]).to_owned()),
        section("Resource templates", &listing.resource_templates, |it| {
            text(&it["uriTemplate"]).to_owned()
        }),
        section("Prompts", &listing.prompts, prompt),
    ];
    let sections: Vec<_> = sections.into_iter().flatten().collect();
    if sections.is_empty() {
        print::line("The server offers no tools, resources or prompts.");
    }
    sections.join("\n")
}

fn section(title: &str, definitions: &[Value], headline: fn(&Value) -> String) -> Option<String> {
    let lines = definitions.iter().map(|definition| {
        let summary = text(&definition["description"]).trim().lines().next();
        let summary = summary.map(|line| format!("      {line}\n")).unwrap_or_default();
        format!("  {}\n{summary}", headline(definition))
    });
    (!definitions.is_empty()).then(|| format!("{title}:\n{}", lines.collect::<String>()))
}

/// A tool as `call` takes it: `search query=<string> [limit=<integer>]`.
fn tool(tool: &Value) -> String {
    let schema = &tool["inputSchema"];
    let arguments = entries(&schema["properties"]).map(|(name, _)| {
        let required = items(&schema["required"]).iter().any(|it| it == name);
        argument(name, &placeholder(&Shape::of(schema).property(name)), required)
    });
    let marks = [
        (tool["annotations"]["readOnlyHint"] == true, "read-only"),
        (tool["annotations"]["destructiveHint"] == true, "destructive"),
        (tool["_meta"]["ui"]["resourceUri"].is_string(), "view"),
    ];
    let marks: Vec<_> = marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
    let marks = if marks.is_empty() { String::new() } else { format!("  ({})", marks.join(", ")) };
    format!("{}{}{marks}", text(&tool["name"]), arguments.collect::<String>())
}

fn prompt(prompt: &Value) -> String {
    let arguments = items(&prompt["arguments"]).iter();
    let arguments =
        arguments.map(|it| argument(text(&it["name"]), "string", it["required"] == true));
    format!("{}{}", text(&prompt["name"]), arguments.collect::<String>())
}

fn argument(name: &str, placeholder: &str, required: bool) -> String {
    match required {
        true => format!(" {name}=<{placeholder}>"),
        false => format!(" [{name}=<{placeholder}>]"),
    }
}

fn placeholder(shape: &Shape) -> String {
    let choices: Vec<_> = shape.choices().iter().filter_map(|(value, _)| value.as_str()).collect();
    match (choices.len(), shape.types()) {
        (1..=6, _) => choices.join("|"),
        (_, types) if types.is_empty() => "any".to_owned(),
        (_, types) => types.join("|"),
    }
}
