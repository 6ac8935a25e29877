//! Which server a command speaks to: the project's, built and started here, or any other by its URL.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow};
use ureq::http::Uri;

use super::sign_in::SignIn;
use super::terminal::{Elicitation, Terminal};
use super::{build, print, usage_error};
use crate::client::{self, Client, HttpError, Interrupted, Local, Remote, RpcError};
use crate::dev::dotenv;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Target {
    /// Speak to the MCP server at this URL, instead of building the project's
    #[arg(long, value_parser = client::parse_url)]
    pub url: Option<Uri>,
    /// Send this header, as 'Name: value'; may be repeated
    #[arg(long, short = 'H', requires = "url")]
    header: Vec<String>,
    #[command(flatten)]
    sign_in: SignIn,
    /// For `cargo build`
    #[arg(last = true, conflicts_with = "url")]
    cargo_args: Vec<OsString>,
}

impl Target {
    /// Connects, does `work`, and ends the connection and the server that was started for it.
    pub fn with_client<T>(
        &self,
        folder: &Path,
        elicitation: Elicitation,
        work: impl Fn(&mut Client) -> Result<T>,
    ) -> Result<T> {
        let outcome = match &self.url {
            Some(url) => {
                self.sign_in.around(&self.remote(url)?, |it| with_remote(it, elicitation, &work))
            }
            None => {
                let project = Project::open(&Project::find_root(folder)?)?;
                let executable = build::debug(&project, &self.cargo_args)?;
                with_local(&project, &executable, elicitation, &work)
            }
        };
        outcome.map_err(explain)
    }

    fn remote(&self, url: &Uri) -> Result<Remote> {
        let headers = self.header.iter().map(|header| client::parse_header(header));
        let headers =
            headers.collect::<Result<_>>().map_err(|it| usage_error("", &it.to_string()))?;
        Ok(Remote { url: url.clone(), headers, bearer: None })
    }
}

fn with_remote<T>(
    remote: Remote,
    elicitation: Elicitation,
    work: &impl Fn(&mut Client) -> Result<T>,
) -> Result<T> {
    work(&mut Client::over_http(remote, Box::new(Terminal::new(elicitation)))?)
}

/// Starts a build of the project's server on stdio, with the variables of `.env`.
pub fn with_local<T>(
    project: &Project,
    executable: &Path,
    elicitation: Elicitation,
    work: &impl Fn(&mut Client) -> Result<T>,
) -> Result<T> {
    let mut command = Command::new(executable);
    let dotenv = dotenv::read(&project.root)?;
    dotenv.warnings.iter().for_each(print::diagnostic);
    command.current_dir(&project.root).envs(dotenv.variables);
    // The variable also reaches a `main` that parses its own arguments.
    command.env("CHAPPLIN_STDIO", "1").env_remove("CHAPPLIN_SUPERVISED");
    let terminal = Terminal::new(elicitation);
    let local = Local { command, on_output: Box::new(terminal.printer()) };
    work(&mut Client::over_stdio(local, Box::new(terminal))?)
}

/// Has the first Ctrl-C cancel what the client waits for, and the second end the process.
pub fn cancel_on_ctrl_c(client: &Client) -> Result<()> {
    let interrupt = client.interrupter();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::spawn(move || {
        if runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
            interrupt();
            let _ = runtime.block_on(tokio::signal::ctrl_c());
            std::process::exit(Interrupted::EXIT_CODE.into());
        }
    });
    Ok(())
}

/// Adds the next step to a refusal.
fn explain(error: anyhow::Error) -> anyhow::Error {
    if error.downcast_ref().is_some_and(|it: &RpcError| it.code == RpcError::MISSING_CAPABILITY) {
        let help = "forms and confirmations need a terminal or `--yes`; for sampling and roots, use the page of `chapplin dev`";
        return anyhow!(Diagnostic::error(error.to_string()).help(help));
    }
    let Some(refusal) = error.downcast_ref::<HttpError>() else { return error };
    let mut diagnostic = Diagnostic::error(print::printable(&refusal.to_string()));
    if let Some(challenge) = &refusal.challenge {
        diagnostic = diagnostic.note(format!("it asks for: {challenge}"));
    }
    anyhow!(diagnostic.help(match refusal.status {
        401 | 403
            if refusal.challenge.as_ref().is_some_and(|it| it.contains("resource_metadata")) =>
        {
            "sign in with `--sign-in`, or pass a token: --header 'Authorization: Bearer TOKEN'"
        }
        401 | 403 => "pass a key or token that it accepts: --header 'Authorization: Bearer KEY'",
        300..500 => "give the URL of the Streamable HTTP endpoint, which usually ends in `/mcp`",
        _ => "see the server's log",
    }))
}
