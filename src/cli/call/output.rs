//! Results as a person or a pipe wants them, where `--json` is not given.

use std::io::{IsTerminal, stdout};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::cli::print;
use crate::client::{items, text};

pub fn tool_result(result: &Value) -> Result<()> {
    let structured = result.get("structuredContent");
    let repeats_structured = |block: &&Value| {
        structured.is_some()
            && serde_json::from_str(text(&block["text"])).ok().as_ref() == structured
    };
    items(&result["content"])
        .iter()
        .filter(|block| !repeats_structured(block))
        .try_for_each(content)?;
    structured.map_or(Ok(()), print::json)
}

pub fn error_text(result: &Value) -> String {
    let texts = items(&result["content"]).iter().filter_map(|block| block["text"].as_str());
    texts.collect::<Vec<_>>().join("\n")
}

/// A pipe gets the exact bytes, so that a resource can be saved to a file.
pub fn resource(result: &Value) -> Result<()> {
    let all = items(&result["contents"]);
    if stdout().is_terminal() || all.len() > 1 {
        return all.iter().try_for_each(contents);
    }
    all.iter().try_for_each(|only| match only["blob"].as_str() {
        Some(blob) => {
            print::bytes(&BASE64_STANDARD.decode(blob).context("the resource is not valid base64")?)
        }
        None => print::text(text(&only["text"])),
    })
}

pub fn prompt(result: &Value) -> Result<()> {
    let messages = items(&result["messages"]);
    for message in messages {
        if messages.len() > 1 {
            line(&format!("[{}]", text(&message["role"])))?;
        }
        content(&message["content"])?;
    }
    Ok(())
}

fn content(block: &Value) -> Result<()> {
    match text(&block["type"]) {
        "text" => line(text(&block["text"])),
        "resource" => contents(&block["resource"]),
        "resource_link" => line(text(&block["uri"])),
        _ => binary(block, &block["data"]),
    }
}

fn contents(contents: &Value) -> Result<()> {
    contents["text"].as_str().map_or_else(|| binary(contents, &contents["blob"]), line)
}

fn binary(block: &Value, base64: &Value) -> Result<()> {
    let kind = block["mimeType"].as_str().unwrap_or("binary data");
    let size = print::size(text(base64).trim_end_matches('=').len() as u64 * 3 / 4);
    line(&format!("[{kind}, {size}; `--json` has the data]"))
}

fn line(text: &str) -> Result<()> {
    print::text(&format!("{}\n", text.strip_suffix('\n').unwrap_or(text)))
}
