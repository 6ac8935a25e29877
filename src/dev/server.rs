//! The user's server as a child process: starting it, waiting for its exit, and retiring it.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use futures::StreamExt;
use tokio::process::ChildStdin;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::Event;
use super::dotenv::Variables;
use super::event::plain;
use super::process::{Group, Pipes};
use super::state::Shared;
use super::upstream::Upstream;
use crate::diagnostic::Diagnostic;
use crate::files;

const START_LIMIT: Duration = Duration::from_secs(60);
/// How long a server with no calls left has to exit by itself.
const EXIT_LIMIT: Duration = Duration::from_secs(3);
const TASKS_POLL: Duration = Duration::from_millis(100);
const KEPT_LINES: usize = 200;

/// All that decides how a server behaves. Two equal launches need no restart.
#[derive(Debug, Clone, PartialEq)]
pub struct Launch {
    pub executable: PathBuf,
    pub modified: Option<SystemTime>,
    pub variables: Variables,
}

pub struct Running {
    pub upstream: Arc<Upstream>,
    /// The server keeps this file for as long as it runs tasks.
    tasks_file: PathBuf,
    process: Process,
}

/// Why there is no server, and the last that it printed.
#[derive(Debug)]
pub struct Crash {
    pub diagnostic: Diagnostic,
    pub output: String,
}

struct Process {
    group: Group,
    /// The server exits when this closes.
    stdin: Option<ChildStdin>,
    output: JoinHandle<VecDeque<String>>,
    /// Removed once the process is gone.
    _folder: tempfile::TempDir,
}

impl Launch {
    pub fn new(executable: PathBuf, variables: Variables) -> Self {
        Self { modified: files::modified(&executable), executable, variables }
    }

    /// Resolves once the server listens.
    pub async fn start(self, scratch: PathBuf, shared: Arc<Shared>) -> Result<Running, Crash> {
        let (mut process, ready_file) = self.spawn(&scratch, &shared).map_err(|error| Crash {
            diagnostic: Diagnostic::error(format!(
                "cannot run `{}`: {error}",
                self.executable.display()
            )),
            output: String::new(),
        })?;
        let diagnostic = tokio::select! {
            address = timeout(START_LIMIT, address_in(&ready_file)) => match address {
                Ok(address) => {
                    let generation = shared.state.borrow().generation + 1;
                    return Ok(Running {
                        upstream: Upstream::new(address, generation),
                        tasks_file: ready_file.with_added_extension("tasks"),
                        process,
                    });
                }
                Err(_) => Diagnostic::error(format!(
                    "the server did not listen within {} seconds",
                    START_LIMIT.as_secs()
                ))
                .help("`main` must reach `Server::run`, which tells `chapplin dev` where it listens"),
            },
            status = process.exited() => {
                Diagnostic::error(format!("the server stopped before it listened ({status})"))
            }
        };
        Err(process.crash(diagnostic).await)
    }

    fn spawn(&self, scratch: &Path, shared: &Arc<Shared>) -> io::Result<(Process, PathBuf)> {
        let folder = tempfile::tempdir_in(scratch)?;
        let ready_file = folder.path().join("ready");
        // On Unix cargo replaces the file and the running process keeps the old one. Windows locks it.
        let mut executable = self.executable.clone();
        if cfg!(windows) {
            executable = (folder.path()).join(self.executable.file_name().unwrap_or_default());
            fs::copy(&self.executable, &executable)?;
        }
        let mut command = Command::new(executable);
        command
            .current_dir(&shared.root)
            .envs(&self.variables)
            .env("CHAPPLIN_READY_FILE", &ready_file)
            .env_remove("CHAPPLIN_STDIO")
            .stdin(Stdio::piped());
        let (group, mut pipes) = Group::spawn(command)?;
        let process = Process {
            group,
            stdin: pipes.stdin.take(),
            output: tokio::spawn(relay(pipes, Arc::clone(shared))),
            _folder: folder,
        };
        Ok((process, ready_file))
    }
}

impl Running {
    /// Resolves, with the exit status, if the server ends by itself.
    pub async fn exited(&mut self) -> String {
        self.process.exited().await
    }

    pub async fn crash(mut self) -> Crash {
        let status = self.exited().await;
        let diagnostic = Diagnostic::error(format!("the server stopped ({status})"));
        self.process.crash(diagnostic).await
    }

    /// Lets the calls under way finish for at most `drain`, and the tasks until `stop_tasks`
    /// resolves. Then it has the server exit, and kills whatever is left.
    ///
    /// A server stops listening once it is told to exit, and a call may still need a client's
    /// response to reach it, so it is told only after the last call.
    pub async fn retire(mut self, drain: Duration, stop_tasks: impl Future<Output = ()>) {
        let drained = timeout(drain, self.upstream.idle()).await.is_ok();
        let tasks_done = async {
            while self.tasks_file.exists() {
                sleep(TASKS_POLL).await;
            }
        };
        tokio::select! {
            () = tasks_done => {}
            () = stop_tasks => {}
            _ = self.process.exited() => {}
        }
        if drained {
            self.process.stdin = None;
            let _ = timeout(EXIT_LIMIT, self.process.exited()).await;
        }
        self.process.group.kill();
        self.process.exited().await;
    }
}

impl Process {
    async fn exited(&mut self) -> String {
        match self.group.wait().await {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        }
    }

    async fn crash(mut self, diagnostic: Diagnostic) -> Crash {
        // The pipes end once the server's own children are gone too.
        self.group.kill();
        let lines = timeout(Duration::from_secs(1), &mut self.output).await;
        let lines = lines.ok().and_then(Result::ok).unwrap_or_default();
        Crash { diagnostic, output: plain(&Vec::from(lines).join("\n")) }
    }
}

/// Reports each line, and returns the last ones.
async fn relay(pipes: Pipes, shared: Arc<Shared>) -> VecDeque<String> {
    let mut both = std::pin::pin!(pipes.lines(16 * 1024));
    let mut kept = VecDeque::new();
    while let Some(line) = both.next().await {
        if kept.len() == KEPT_LINES {
            kept.pop_front();
        }
        kept.push_back(line.clone());
        shared.report(Event::Output(line));
    }
    kept
}

/// Waits for the server to write `http://ADDRESS/mcp` to `file`.
async fn address_in(file: &Path) -> SocketAddr {
    let started = Instant::now();
    loop {
        let url = fs::read_to_string(file).unwrap_or_default();
        if let Some(Ok(address)) = url.trim().split('/').nth(2).map(str::parse) {
            return address;
        }
        // Most servers are up in a few milliseconds; a slow one is asked less and less often.
        sleep((started.elapsed() / 50).max(Duration::from_micros(100))).await;
    }
}
