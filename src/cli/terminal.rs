//! The user's side of a call: its progress, its log, and the forms that the server asks to have filled.

use std::io::{IsTerminal, stderr, stdin};
use std::time::Duration;

use anyhow::{Result, bail};
use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, Input, MultiSelect, Select};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::print::{self, printable};
use crate::client::arguments::Shape;
use crate::client::{Object, User, entries, items, text};
use crate::diagnostic::Diagnostic;

/// The length of the bar, since a server's progress and total may be fractions.
const BAR_STEPS: f64 = 1000.0;

/// How a server's elicitations are answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elicitation {
    /// The server is told that there is nobody to ask.
    Unavailable,
    Ask,
    /// Each form is accepted with its defaults.
    Accept,
}

pub struct Terminal {
    elicitation: Elicitation,
    bar: ProgressBar,
}

impl Elicitation {
    pub fn new(yes: bool) -> Self {
        match yes {
            true => Self::Accept,
            false if stdin().is_terminal() && stderr().is_terminal() => Self::Ask,
            false => Self::Unavailable,
        }
    }
}

impl Terminal {
    pub fn new(elicitation: Elicitation) -> Self {
        // The bar shows nothing until the first progress gives it a style.
        Self { elicitation, bar: ProgressBar::new(BAR_STEPS as u64).with_style(style("")) }
    }

    /// Gives a function that prints a line of the server's own above the bar, from any thread.
    pub fn printer(&self) -> impl Fn(&str) + Send + Sync + 'static {
        let bar = self.bar.clone();
        move |line| bar.suspend(|| print::line(line))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl User for Terminal {
    fn can_elicit(&self) -> bool {
        self.elicitation != Elicitation::Unavailable
    }

    fn elicit(&mut self, params: &Value) -> Result<Value> {
        let message = printable(text(&params["message"]));
        let content = self.bar.suspend(|| match (self.elicitation, params["url"].as_str()) {
            (Elicitation::Unavailable, _) => Ok(None),
            (_, Some(url)) => visit(&message, url, self.elicitation),
            (Elicitation::Accept, None) => accept(&message, &params["requestedSchema"]).map(Some),
            (Elicitation::Ask, None) => fill(&message, &params["requestedSchema"]),
        })?;
        Ok(match content {
            Some(_) if params["url"].is_string() => json!({ "action": "accept" }),
            Some(content) => json!({ "action": "accept", "content": content }),
            None => json!({ "action": "decline" }),
        })
    }

    fn progress(&mut self, params: &Value) {
        let (done, total) = (params["progress"].as_f64(), params["total"].as_f64());
        let mut message = printable(text(&params["message"]));
        if let Some((done, total)) = done.zip(total).filter(|(_, total)| *total > 0.0) {
            self.bar
                .set_style(style("{prefix:>12.cyan.bold} [{bar:25}] {elapsed:.dim} {wide_msg}"));
            self.bar.set_position((done / total * BAR_STEPS) as u64);
            message = format!("{done}/{total} {message}");
        } else {
            self.bar.set_style(style("{prefix:>12.cyan.bold} {spinner} {elapsed:.dim} {wide_msg}"));
            message = done.map(|done| format!("{done} ")).unwrap_or_default() + &message;
        }
        if self.bar.is_hidden() && message != self.bar.message() {
            print::status("Running", message.trim_end());
        }
        self.bar.set_prefix("Running");
        self.bar.set_message(message);
        self.bar.enable_steady_tick(Duration::from_millis(80));
    }

    fn log(&mut self, params: &Value) {
        let data =
            params["data"].as_str().map_or_else(|| params["data"].to_string(), str::to_owned);
        self.printer()(&printable(&format!("{:>12} {data}", text(&params["level"]))));
    }
}

fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template);
    style.unwrap_or_else(|_| ProgressStyle::default_spinner()).progress_chars("=> ")
}

fn confirm(prompt: &str, default: bool) -> Result<bool> {
    let theme = ColorfulTheme::default();
    Ok(Confirm::with_theme(&theme).with_prompt(prompt).default(default).interact()?)
}

/// The URL is shown and never opened, since it is the server's and may be of any scheme.
fn visit(message: &str, url: &str, elicitation: Elicitation) -> Result<Option<Object>> {
    print::line(format_args!("{message}\n  {}", printable(url)));
    if elicitation == Elicitation::Accept {
        bail!(
            Diagnostic::error("the server needs you to open a page")
                .help("run this on a terminal, without `--yes`")
        );
    }
    Ok(confirm("Open that page in your browser. Continue?", false)?.then(Object::new))
}

fn accept(message: &str, schema: &Value) -> Result<Object> {
    let defaults = entries(&schema["properties"])
        .filter_map(|(name, field)| Some((name.clone(), field.get("default")?.clone())));
    let content: Object = defaults.collect();
    if let Some(name) = items(&schema["required"]).iter().find(|it| !content.contains_key(text(it)))
    {
        bail!(
            Diagnostic::error(format!("the server asks for {name}, which has no default"))
                .note(message)
                .help("run this on a terminal, without `--yes`")
        );
    }
    print::status("Accepted", message);
    Ok(content)
}

/// Gives `None` if the user declines.
fn fill(message: &str, schema: &Value) -> Result<Option<Object>> {
    let mut content = Object::new();
    if entries(&schema["properties"]).next().is_none() {
        return Ok(confirm(message, false)?.then_some(content));
    }
    print::line(message);
    for (name, field) in entries(&schema["properties"]) {
        let mut label = printable(field["title"].as_str().unwrap_or(name));
        if let Some(description) = field["description"].as_str() {
            label += &format!(" ({})", printable(description));
        }
        let required = items(&schema["required"]).iter().any(|it| it == name);
        content.extend(ask(&label, field, required)?.map(|value| (name.clone(), value)));
    }
    Ok(confirm("Send this?", true)?.then_some(content))
}

/// Gives `None` for an optional field that is left out.
fn ask(label: &str, field: &Value, required: bool) -> Result<Option<Value>> {
    let theme = ColorfulTheme::default();
    let (shape, default) = (Shape::of(field), &field["default"]);
    let (one_of, many_of) = (shape.choices(), shape.item().choices());
    if !one_of.is_empty() {
        let labels = one_of.iter().map(|(_, title)| printable(title));
        let labels = labels.chain((!required).then(|| "(none)".to_owned()));
        let start = one_of.iter().position(|(value, _)| *value == default).unwrap_or(0);
        let select = Select::with_theme(&theme).with_prompt(label).items(labels).default(start);
        return Ok(one_of.get(select.interact()?).map(|(value, _)| (*value).clone()));
    }
    if !many_of.is_empty() {
        let labels =
            many_of.iter().map(|(value, title)| (printable(title), items(default).contains(value)));
        let chosen =
            MultiSelect::with_theme(&theme).with_prompt(label).items_checked(labels).interact()?;
        return Ok(Some(chosen.into_iter().map(|index| many_of[index].0.clone()).collect()));
    }
    if shape.types() == ["boolean"] {
        return Ok(Some(confirm(label, *default == true)?.into()));
    }
    let mut input = Input::<String>::with_theme(&theme).with_prompt(label).allow_empty(!required);
    if !default.is_null() {
        input = input.default(default.as_str().map_or_else(|| default.to_string(), printable));
    }
    let read = |typed: &str| (!typed.is_empty()).then(|| shape.read(typed)).transpose();
    let validate =
        |typed: &String| read(typed).map(drop).map_err(|rule| format!("It must be {rule}"));
    read(&input.validate_with(validate).interact_text()?).map_err(anyhow::Error::msg)
}
