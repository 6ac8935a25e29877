//! Everything that reaches the terminal. Status goes to stderr and data to stdout.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::diagnostic::Diagnostic;

const GREEN: &str = "\x1b[1;32m";
pub const CYAN: &str = "\x1b[1;36m";
pub const YELLOW: &str = "\x1b[1;33m";
pub const RESET: &str = "\x1b[0m";

/// A line on stderr. Colours are dropped where it is no terminal, and a closed pipe is no error.
pub fn line(text: impl Display) {
    // Stderr has no buffer, and a script that reads it should not see half a line.
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

/// A line in cargo's manner: a verb, aligned to the right, and what it applies to.
pub fn status(verb: &str, text: impl Display) {
    line(format_args!("{GREEN}{verb:>12}{RESET} {text}"));
}

pub fn reused(packages: usize) {
    status("Reused", format_args!("{} from the cache", count(packages, "compiled package")));
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    line(format_args!("{}\n", diagnostic.styled()));
}

/// What a script may read.
pub fn data(text: impl Display) {
    let _ = write!(anstream::stdout(), "{text}");
}

/// A server's text on stdout. A pipe gets it unchanged.
pub fn text(text: &str) -> Result<()> {
    match io::stdout().is_terminal() {
        true => bytes(printable(text).as_bytes()),
        false => bytes(text.as_bytes()),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    text(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// A reader that has seen enough, such as `head`, is no error. A full disk is.
pub fn bytes(bytes: &[u8]) -> Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Text from a server, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}")
}

/// Shows that something slow is under way, on a terminal only. Dropping it clears it.
pub fn spinner(verb: &str, text: impl Into<String>) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix:>12.cyan.bold} {spinner} {elapsed:.dim} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = ProgressBar::new_spinner()
        .with_style(style)
        .with_prefix(verb.to_owned())
        .with_message(text.into());
    bar.enable_steady_tick(Duration::from_millis(80));
    bar
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1_000_000 => format!("{:.1} KB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
