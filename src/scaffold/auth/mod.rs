//! The files of `chapplin add auth`: a verifier's module, its place in `main`, and its variables.

mod providers;

use std::fs;
use std::io::ErrorKind;

use anyhow::{Context, Result, bail};
use serde_json::json;
use syn::spanned::Spanned;
use syn::visit::Visit;

pub use self::providers::{PROVIDERS, Provider};

use crate::assets;
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::login::random_text;
use crate::project::{Project, edit};

pub const MODULE: &str = "src/auth.rs";
pub const MAIN: &str = "src/main.rs";
pub const DECLARATION: &str = "mod auth;";
pub const CALL: &str = ".authenticate(auth::verifier())";
/// Where `chapplin dev` listens, unless it is told otherwise.
pub const DEV_ORIGIN: &str = "http://127.0.0.1:5173";
const SERVER_SECRET: &str = "CHAPPLIN_SECRET";

pub struct Addition {
    pub files: Files,
    /// If not, the user must add [`DECLARATION`] and [`CALL`].
    pub is_wired: bool,
    /// The variables that the user must fill in.
    pub blank: Vec<&'static str>,
}

pub fn plan(project: &Project, provider: &Provider) -> Result<Addition> {
    let read = |name: &str| match fs::read_to_string(project.root.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => text.with_context(|| format!("cannot read `{name}`")),
    };
    let exists = |name: &&str| project.root.join(name).symlink_metadata().is_ok();
    if let Some(name) = [MODULE, "src/auth/mod.rs"].into_iter().find(exists) {
        bail!(
            Diagnostic::error(format!("`{name}` already exists"))
                .help("edit it, or remove it first; nothing was written")
        );
    }
    let mut files = Files::default();
    let mut add = |name: &str, text: String| files.add(project.root.join(name), text);
    add(MODULE, module(provider)?);
    let main = wired(&read(MAIN)?)?;
    let is_wired = main.map(|main| add(MAIN, main)).is_some();
    if provider.name != "keys" {
        add("Cargo.toml", edit::with_feature(&read("Cargo.toml")?, "chapplin", "oauth")?);
    }
    let (dotenv, blank) = with_variables(&read(".env")?, provider)?;
    add(".env", dotenv);
    let ignored = read(".gitignore")?;
    if !ignored.lines().any(|line| matches!(line.trim(), ".env" | "/.env" | ".env*")) {
        add(".gitignore", appended(&ignored, ".env\n"));
    }
    Ok(Addition { files, is_wired, blank })
}

fn module(provider: &Provider) -> Result<String> {
    let (type_name, imports) = match provider.signs_in() {
        true => ("SignIn", "{Identity, ServerError, SignIn}"),
        false => ("OAuth", "{OAuth, ServerError}"),
    };
    let variables = provider.variables.iter();
    let variables = variables.map(|(name, binding, _)| json!({ "name": name, "binding": binding }));
    let values = json!({
        "kind": provider.name,
        "type": type_name,
        "imports": imports,
        "call": provider.call,
        "variables": variables.collect::<Vec<_>>(),
    });
    assets::render("auth/auth.rs.tera", &values)
}

/// `.env` with the variables that it lacks, and the names of those that are left blank.
fn with_variables(dotenv: &str, provider: &Provider) -> Result<(String, Vec<&'static str>)> {
    let is_set = |name: &str| {
        let lines = dotenv.trim_start_matches('\u{feff}').lines();
        let mut names = lines.filter_map(|line| Some(line.split_once('=')?.0.trim()));
        names.any(|it| it.trim_start_matches("export ").trim() == name)
    };
    let secret = (SERVER_SECRET, "", "Seals tokens. Give production another, and keep it.");
    let variables = provider.variables.iter().chain(provider.signs_in().then_some(&secret));
    let (mut lines, mut blank) = (String::new(), Vec::new());
    for &(name, _, comment) in variables.filter(|(name, ..)| !is_set(name)) {
        let value = match name {
            "MCP_URL" => format!("{DEV_ORIGIN}/mcp"),
            "API_KEYS" => format!("me={}", random_text()?),
            SERVER_SECRET => random_text()?,
            _ => String::new(),
        };
        blank.extend(value.is_empty().then_some(name));
        lines += &format!("# {comment}\n{name}={value}\n");
    }
    Ok((appended(dotenv, &lines), blank))
}

fn appended(text: &str, lines: &str) -> String {
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{text}{}", format!("{gap}{lines}").replace('\n', line_end(text)))
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Where a file awaits `.run()` or `.serve(…)`, and whether it has a verifier already.
#[derive(Default)]
struct Calls {
    starts: Vec<usize>,
    authenticates: bool,
}

impl Visit<'_> for Calls {
    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.authenticates |= call.method == "authenticate";
        // Other crates, rmcp among them, have a `serve` too.
        let is_ours = call.receiver.span().source_text().is_some_and(|it| it.contains("register"));
        if call.method == "run" && call.args.is_empty() || call.method == "serve" && is_ours {
            self.starts.push(call.dot_token.span().byte_range().start);
        }
        syn::visit::visit_expr_method_call(self, call);
    }
}

/// `main` with the verifier, if there is just one place for it.
fn wired(main: &str) -> Result<Option<String>> {
    let text = main.trim_start_matches('\u{feff}');
    let Ok(file) = syn::parse_str::<syn::File>(text) else { return Ok(None) };
    let mut calls = Calls::default();
    calls.visit_file(&file);
    if calls.authenticates {
        bail!(
            Diagnostic::error(format!("the server in `{MAIN}` already has a verifier"))
                .help("take out its call of `authenticate` first; nothing was written")
        );
    }
    let (&[start], Some(first)) = (&calls.starts[..], file.items.first()) else { return Ok(None) };
    let (mark, first, line_end) =
        (&main[..main.len() - text.len()], first.span().byte_range().start, line_end(text));
    let (head, body, rest) = (&text[..first], &text[first..start], &text[start..]);
    // In a chain of one call to a line, the new one gets its own.
    let indent = body.rsplit('\n').next().filter(|line| line.trim().is_empty());
    let after_call = indent.map(|indent| format!("{line_end}{indent}")).unwrap_or_default();
    let gap = if matches!(file.items[0], syn::Item::Mod(_)) { "" } else { line_end };
    Ok(Some(format!("{mark}{head}{DECLARATION}{line_end}{gap}{body}{CALL}{after_call}{rest}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn main_keeps_its_layout() {
        let old =
            "\u{feff}//! É\r\nuse a::b;\r\nfn main() {\r\n    server\r\n        .run()\r\n}\r\n";
        let new = "\u{feff}//! É\r\nmod auth;\r\n\r\nuse a::b;\r\nfn main() {\r\n    server\r\n        \
                   .authenticate(auth::verifier())\r\n        .run()\r\n}\r\n";
        assert_eq!(wired(old).unwrap().as_deref(), Some(new));
        assert_eq!(wired("fn main() { a.run(); b.run(); }").unwrap(), None);
        assert_eq!(wired("fn main() { counter.serve(stdio()); }").unwrap(), None);
        assert!(wired(new).is_err());
    }

    #[test]
    fn a_variable_that_is_set_stays() {
        let provider = PROVIDERS.iter().find(|it| it.name == "auth0").unwrap();
        let (dotenv, blank) = with_variables("export MCP_URL = x", provider).unwrap();
        assert_eq!(dotenv, "export MCP_URL = x\n# Such as example.eu.auth0.com\nAUTH0_DOMAIN=\n");
        assert_eq!(blank, ["AUTH0_DOMAIN"]);
    }
}
