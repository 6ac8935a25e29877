//! `chapplin call`, `chapplin read` and `chapplin prompt`.

mod output;
mod screenshot;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

use self::screenshot::Screenshot;
use super::target::{Target, cancel_on_ctrl_c};
use super::terminal::Elicitation;
use super::{print, usage_error};
use crate::client::{Client, Object, RpcError, arguments, items, text};
use crate::diagnostic::Diagnostic;

/// Call a tool
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  chapplin call greet name=Ada
  chapplin call search tags=red tags=blue page.size=10
  chapplin call search --args '{"tags": ["red"]}' --json
  chapplin call make_palette hue=210 --screenshot palette.png --theme dark
  chapplin call greet name=Ada --url https://example.com/mcp -H "Authorization: Bearer $KEY""#)]
pub struct CallArgs {
    tool: String,
    #[command(flatten)]
    arguments: Arguments,
    #[command(flatten)]
    screenshot: Screenshot,
    #[command(flatten)]
    request: Request,
}

/// Read a resource
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin read docs://about
  chapplin read files://logo.png > logo.png")]
pub struct ReadArgs {
    uri: String,
    #[command(flatten)]
    request: Request,
}

/// Get a prompt's messages
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin prompt welcome name=Ada")]
pub struct PromptArgs {
    name: String,
    #[command(flatten)]
    arguments: Arguments,
    #[command(flatten)]
    request: Request,
}

#[derive(clap::Args)]
struct Arguments {
    /// An argument, read by its schema. Repeat a name for a list; a dot reaches into an object
    #[arg(value_name = "NAME=VALUE", value_parser = parse_pair)]
    pairs: Vec<(String, String)>,
    /// The arguments as a JSON object, or @FILE, or - for stdin. NAME=VALUE overrides them
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
}

#[derive(clap::Args)]
struct Request {
    /// Print the whole result, as the server sent it
    #[arg(long)]
    json: bool,
    /// Accept each confirmation, and each form with its defaults, without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

pub fn call(folder: &Path, args: &CallArgs) -> Result<()> {
    let CallArgs { tool: name, arguments, screenshot, request } = args;
    let base = arguments.base("call", folder)?;
    let screenshot = screenshot.prepare(folder)?;
    let result = request.send(folder, |client| {
        let tools = client.tools()?;
        // A tool that is not listed may still exist, as with a server that offers a search.
        let schema = named(&tools, name).map_or(&Value::Null, |tool| &tool["inputSchema"]);
        let arguments = arguments.read("call", base.clone(), schema)?;
        let picture = screenshot.as_ref().zip(named(&tools, name));
        picture.map(|(picture, tool)| picture.check(tool)).transpose()?;
        let result = client.call_tool(name, arguments.clone(), schema);
        let result = result.map_err(|error| suggest(error, name, &tools))?;
        match picture {
            Some((picture, tool)) => {
                picture.save(client, &tools, [tool, &arguments.into(), &result])?
            }
            None if screenshot.is_some() => bail!("`{name}` is not listed, so its view is unknown"),
            None => {}
        }
        Ok(result)
    })?;
    if request.json {
        print::json(&result)?;
    }
    if result["isError"] == true {
        bail!("`{name}` failed: {}", print::printable(&output::error_text(&result)));
    }
    if request.json { Ok(()) } else { output::tool_result(&result) }
}

pub fn read(folder: &Path, ReadArgs { uri, request }: &ReadArgs) -> Result<()> {
    let result = request.send(folder, |client| client.read_resource(uri))?;
    if request.json { print::json(&result) } else { output::resource(&result) }
}

pub fn prompt(folder: &Path, args: &PromptArgs) -> Result<()> {
    let PromptArgs { name, arguments, request } = args;
    let base = arguments.base("prompt", folder)?;
    let result = request.send(folder, |client| {
        let prompts = client.prompts()?;
        let mut arguments =
            arguments.read("prompt", base.clone(), &prompt_schema(named(&prompts, name)))?;
        // The protocol has only text for a prompt's arguments.
        for value in arguments.values_mut().filter(|value| !value.is_string()) {
            *value = value.to_string().into();
        }
        client.get_prompt(name, arguments).map_err(|error| suggest(error, name, &prompts))
    })?;
    if request.json { print::json(&result) } else { output::prompt(&result) }
}

impl Request {
    fn send(&self, folder: &Path, work: impl Fn(&mut Client) -> Result<Value>) -> Result<Value> {
        self.target.with_client(folder, Elicitation::new(self.yes), |client| {
            cancel_on_ctrl_c(client)?;
            work(client)
        })
    }
}

impl Arguments {
    /// The object of `--args`.
    fn base(&self, command: &str, folder: &Path) -> Result<Object> {
        let text = match self.args.as_deref() {
            None => return Ok(Object::new()),
            Some("-") => std::io::read_to_string(std::io::stdin()).context("cannot read stdin")?,
            Some(written) => match written.strip_prefix('@') {
                Some(file) => std::fs::read_to_string(folder.join(file))
                    .with_context(|| format!("cannot read `{file}`"))?,
                None => written.to_owned(),
            },
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            usage_error(command, &format!("`--args` must be a JSON object: {error}")).into()
        })
    }

    fn read(&self, command: &str, base: Object, schema: &Value) -> Result<Object> {
        arguments::assign(base, &self.pairs, schema)
            .map_err(|mistake| usage_error(command, &print::printable(&mistake)).into())
    }
}

fn parse_pair(pair: &str) -> Result<(String, String), &'static str> {
    let (name, value) = pair.split_once('=').ok_or("write NAME=VALUE, or give JSON to `--args`")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn named<'a>(definitions: &'a [Value], name: &str) -> Option<&'a Value> {
    definitions.iter().find(|definition| definition["name"] == name)
}

fn prompt_schema(prompt: Option<&Value>) -> Value {
    let string = json!({ "type": "string" });
    let Some(prompt) = prompt else { return json!({ "additionalProperties": string }) };
    let names = items(&prompt["arguments"]).iter().map(|it| text(&it["name"]).to_owned());
    json!({ "properties": names.map(|name| (name, string.clone())).collect::<Object>() })
}

/// Adds the next step to the server's refusal of a name that it does not list.
fn suggest(error: anyhow::Error, name: &str, listed: &[Value]) -> anyhow::Error {
    if !error.is::<RpcError>() || named(listed, name).is_some() {
        return error;
    }
    let help = match arguments::closest(name, listed.iter().map(|it| text(&it["name"]))) {
        Some(close) => format!("did you mean `{}`?", print::printable(close)),
        None => "`chapplin list` shows what the server offers".to_owned(),
    };
    anyhow!(Diagnostic::error(error.to_string()).help(help))
}
