//! The dev server: a supervisor that rebuilds and restarts the user's server, behind a front that
//! outlives it. Nothing here prints; it reports through [`Event`]s.

mod compile;
mod environment;
mod event;
mod front;
mod jobs;
mod problems;
mod process;
mod server;
mod servers;
mod slot;
mod state;
mod supervisor;
mod upstream;
mod watch;

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::project::Project;
pub use compile::act_as_linker;
pub use event::{Event, Problem, Progress};
use state::Shared;
use supervisor::Supervisor;
use watch::Watcher;

/// What the flags, the environment and `[dev]` come to.
#[derive(Debug, Clone)]
pub struct Options {
    pub host: String,
    /// `None` takes the default port, or the next one that is free.
    pub port: Option<u16>,
    pub allow_hosts: Vec<String>,
    pub allow_origins: Vec<String>,
}

/// Serves until the process is asked to stop.
pub fn run(
    project: Project,
    options: Options,
    report: impl Fn(Event) + Send + Sync + 'static,
) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    // The supervisor runs on this thread, so its short walks of the disk never hold up the front.
    let result = runtime.block_on(async {
        let stop = process::stop_requested()?;
        let listeners = front::Listeners::bind(&options).await?;
        let scratch = tempfile::Builder::new()
            .prefix("chapplin-dev-")
            .tempdir()
            .context("cannot create a temporary folder")?;
        let scratch_path = dunce::canonicalize(scratch.path())?;
        let (watcher, barrier) = Watcher::new(&scratch_path)?;
        let shared = Arc::new(Shared::new(&project, barrier, Box::new(report)));
        let options = listeners.serve(options, &shared)?;
        Supervisor::new(project, &options, scratch_path, watcher, shared)?.run(stop).await;
        Ok(())
    });
    runtime.shutdown_background();
    result
}
