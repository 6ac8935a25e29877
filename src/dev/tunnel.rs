//! A tunnel program as a child process: it gives the front one public URL for the whole run.

use std::collections::VecDeque;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::http::Uri;
use futures::StreamExt;
use futures::stream::BoxStream;
use serde_json::Value;

use super::event::plain;
use super::process::Group;
use crate::diagnostic::Diagnostic;

const START_LIMIT: Duration = Duration::from_secs(60);
const KEPT_LINES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Provider {
    Cloudflared,
    Ngrok,
}

/// Dropping it ends the program.
pub struct Tunnel {
    /// Such as `https://name.example.com`, with no path.
    pub url: String,
    provider: Provider,
    output: BoxStream<'static, String>,
    last_lines: VecDeque<String>,
    _group: Group,
}

impl Provider {
    /// `wanted`, or else the first that is installed.
    pub fn find(wanted: Option<Self>) -> Result<Self> {
        let candidates = wanted.map_or(vec![Self::Cloudflared, Self::Ngrok], |it| vec![it]);
        let names: Vec<_> = candidates.iter().map(|it| format!("`{}`", it.program())).collect();
        let found = candidates.into_iter().find(|it| which::which(it.program()).is_ok());
        found.ok_or_else(|| {
            Diagnostic::error(format!("`--tunnel` needs {} on the PATH", names.join(" or ")))
                .help("install it (cloudflared needs no account), or start a tunnel yourself and pass its name to `--allow-host`")
                .into()
        })
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Cloudflared => "cloudflared",
            Self::Ngrok => "ngrok",
        }
    }

    fn command(self, local_url: &str) -> Result<Command> {
        let mut command = Command::new(which::which(self.program())?);
        match self {
            Self::Cloudflared => command.args(["tunnel", "--no-autoupdate", "--url", local_url]),
            Self::Ngrok => {
                command.args(["http", local_url, "--log", "stdout", "--log-format", "json"])
            }
        };
        command.stdin(Stdio::null());
        Ok(command)
    }

    /// The public URL, if this line of the program's log announces it.
    fn url_in(self, line: &str) -> Option<String> {
        let origin = |text: &str| {
            let uri: Uri = text.parse().ok().filter(|_| text.starts_with("https://"))?;
            Some(format!("https://{}", uri.host()?))
        };
        match self {
            // The log names other URLs too, and an error can name the API's.
            Self::Cloudflared => line.split_whitespace().filter_map(origin).find(|url| {
                url.ends_with(".trycloudflare.com") && url != "https://api.trycloudflare.com"
            }),
            Self::Ngrok => {
                let entry: Value = serde_json::from_str(line).ok()?;
                origin(entry["url"].as_str().filter(|_| entry["msg"] == "started tunnel")?)
            }
        }
    }

    /// cloudflared prints its URL before that is reachable, and this line when it is.
    fn is_connected(self, line: &str) -> bool {
        self == Self::Ngrok || line.contains("Registered tunnel connection")
    }
}

impl Tunnel {
    /// Resolves once the public URL works.
    pub async fn open(provider: Provider, local_url: &str) -> Result<Self> {
        let (group, pipes) = Group::spawn(provider.command(local_url)?)
            .with_context(|| format!("cannot run `{}`", provider.program()))?;
        let output = pipes.lines(4096);
        let mut tunnel = Self {
            url: String::new(),
            provider,
            output: output.boxed(),
            last_lines: VecDeque::new(),
            _group: group,
        };
        let failure = match tokio::time::timeout(START_LIMIT, tunnel.read_url()).await {
            Ok(Some(url)) => return Ok(Self { url, ..tunnel }),
            Ok(None) => "stopped before it opened a tunnel".to_owned(),
            Err(_) => format!("opened no tunnel within {} seconds", START_LIMIT.as_secs()),
        };
        bail!(tunnel.error(&failure).help(match provider {
            Provider::Cloudflared => "check the network, or try `--tunnel ngrok`",
            Provider::Ngrok => "ngrok needs an account's token: see `ngrok config add-authtoken`",
        }))
    }

    pub fn host(&self) -> &str {
        self.url.trim_start_matches("https://")
    }

    /// Reads the program's log, so that it never blocks, and resolves if the program stops.
    pub async fn closed(mut self) -> Diagnostic {
        while self.next_line().await.is_some() {}
        self.error(&format!("has stopped, so {} no longer works", self.url))
            .help("start `chapplin dev --tunnel` again")
    }

    async fn read_url(&mut self) -> Option<String> {
        let mut url = None;
        loop {
            let line = self.next_line().await?;
            url = url.or_else(|| self.provider.url_in(&line));
            if url.is_some() && self.provider.is_connected(&line) {
                return url;
            }
        }
    }

    async fn next_line(&mut self) -> Option<String> {
        let line = plain(&self.output.next().await?);
        if self.last_lines.len() == KEPT_LINES {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line.clone());
        Some(line)
    }

    fn error(&self, failure: &str) -> Diagnostic {
        let log = Vec::from(self.last_lines.clone()).join("\n");
        let error = Diagnostic::error(format!("`{}` {failure}", self.provider.program()));
        if log.is_empty() { error } else { error.note(log) }
    }
}
