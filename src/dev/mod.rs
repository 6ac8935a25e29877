//! The dev server: a supervisor that rebuilds and restarts the user's server, behind a front that
//! outlives it. Nothing here prints; it reports through [`Event`]s.

mod compile;
pub mod dotenv;
mod environment;
mod event;
mod front;
mod jobs;
mod process;
mod scratch;
mod server;
mod servers;
mod slot;
mod state;
mod supervisor;
mod tunnel;
mod typecheck;
mod upstream;
mod watch;

use std::pin::pin;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::project::Project;
#[cfg(unix)]
pub use compile::linker_stand_in;
use environment::Environment;
pub use event::{Event, Problem, Progress};
pub use front::SIGN_IN_ROUTES;
use scratch::Scratch;
use state::Shared;
use supervisor::Supervisor;
pub use tunnel::Provider;
use tunnel::Tunnel;
use watch::Watcher;

/// The flags, the environment and `[dev]`, merged.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub host: String,
    /// `None` takes the default port, or the next one that is free.
    pub port: Option<u16>,
    pub allow_hosts: Vec<String>,
    pub allow_origins: Vec<String>,
    /// The server's own routes that other machines may reach.
    pub public_routes: Vec<String>,
    pub tunnel: Option<Provider>,
    /// The tunnel's origin, once it is open.
    pub public_url: Option<String>,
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
    let result = runtime.block_on(serve(project, options, Box::new(report)));
    runtime.shutdown_background();
    result
}

async fn serve(
    project: Project,
    mut options: Options,
    report: Box<dyn Fn(Event) + Send + Sync>,
) -> Result<()> {
    let mut stop = pin!(process::stop_requested()?);
    let listeners = front::Listeners::bind(&options).await?;
    let url = listeners.url()?;
    let scratch = Scratch::new().context("cannot create a temporary folder")?;
    let (watcher, barrier) = Watcher::new(&scratch.path)?;
    let shared = Arc::new(Shared::new(&project, barrier, report));

    let mut tunnel = None;
    if let Some(provider) = options.tunnel {
        shared.report(Event::OpeningTunnel(provider.program()));
        let opened = tokio::select! {
            opened = Tunnel::open(provider, &url) => opened?,
            () = &mut stop => return Ok(()),
        };
        options.allow_hosts.push(opened.host().to_owned());
        options.public_url = Some(opened.url.clone());
        shared.state.send_modify(|state| state.public_url.clone_from(&options.public_url));
        tunnel = Some(opened);
    }
    let options = listeners.serve(options, &shared, &scratch.path)?;
    let environment = Environment::new(&options, &url, &scratch.path.join("store"))?;
    let supervisor =
        Supervisor::new(project, environment, scratch.path.clone(), watcher, Arc::clone(&shared));
    let type_checks = typecheck::follow(&shared);
    tokio::select! {
        () = supervisor.run(stop) => {}
        () = type_checks => {}
        () = watch_tunnel(tunnel, &shared) => {}
    }
    Ok(())
}

/// Never resolves: without its tunnel, `dev` still serves this machine.
async fn watch_tunnel(tunnel: Option<Tunnel>, shared: &Shared) {
    if let Some(tunnel) = tunnel {
        let error = tunnel.closed().await;
        shared.state.send_modify(|state| state.public_url = None);
        shared.report(Event::Problems(vec![Problem::from(&error)]));
    }
    std::future::pending().await
}
