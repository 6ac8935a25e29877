//! Another MCP server's definitions among this one's. See [`crate::Server::proxy`].
//!
//! `supervisor` keeps a `connection` to the upstream, over `stdio` or `http`. `mirror` turns its lists
//! into ordinary definitions, whose handlers `relay` each request.

mod connection;
mod definitions;
mod http;
mod mirror;
mod names;
mod relay;
mod router;
mod stdio;
mod supervisor;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use tokio::sync::{Notify, Semaphore, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::connection::Connection;
use crate::engine::Startup;
use crate::{Handle, States};

/// An MCP server to put behind this one. Feature `proxy`.
///
/// All callers share one connection to it, and nothing of their credentials is passed on.
#[derive(Clone)]
#[must_use]
pub struct Upstream {
    address: Address,
    headers: Vec<(String, String)>,
    variables: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    tags: Vec<String>,
    scopes: Vec<String>,
    timeout: Option<Duration>,
    startup_wait: Duration,
    max_calls: u32,
}

#[derive(Clone)]
enum Address {
    Command(OsString, Vec<OsString>),
    Http(String),
}

/// One upstream of a running server.
pub(crate) struct Proxy {
    prefix: names::Prefix,
    upstream: Upstream,
    status: watch::Sender<Status>,
    /// Asks the supervisor to try again without waiting.
    wanted: Notify,
    /// The upstream's URIs that callers have subscribed to.
    watched: watch::Sender<BTreeSet<String>>,
    suspended: Mutex<relay::Suspended>,
    calls: Semaphore,
}

#[derive(Clone)]
enum Status {
    Starting,
    Up(Arc<Connection>),
    Down,
}

impl Upstream {
    /// A program that speaks MCP on its standard input and output. It is started again if it ends.
    ///
    /// It gets only the variables that programs need to start, such as `PATH` and `HOME`. Pass others
    /// with [`Upstream::env`].
    pub fn command(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self::at(Address::Command(program.into(), arguments.into_iter().map(Into::into).collect()))
    }

    /// A server at the URL of its Streamable HTTP endpoint.
    pub fn http(url: impl Into<String>) -> Self {
        Self::at(Address::Http(url.into()))
    }

    fn at(address: Address) -> Self {
        let (headers, variables, folder, tags, scopes, timeout) = Default::default();
        let (startup_wait, max_calls) = (Duration::from_secs(4), 256);
        Self { address, headers, variables, folder, tags, scopes, timeout, startup_wait, max_calls }
    }

    /// Sends this header with each request to an HTTP upstream.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets an environment variable for a command.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Starts a command in this folder.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Gives each of its definitions this tag. They all have the prefix as one too.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Lets only a caller with all of these scopes use its definitions.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// The time limit of its tools, in place of the server's call timeout.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// How long after the server's start a list waits for this upstream's definitions, since many
    /// hosts list only once. The default is 4 seconds.
    pub fn startup_wait(mut self, wait: Duration) -> Self {
        self.startup_wait = wait;
        self
    }

    /// How many of its calls may run at once, so that a slow upstream cannot use up the server's own
    /// limit. The default is 256.
    pub fn max_calls(mut self, count: u32) -> Self {
        self.max_calls = count;
        self
    }

    fn check(&self) -> Result<(), String> {
        crate::auth::check_scope_names(&self.scopes)
            .map_err(|problem| format!("needs {problem}"))?;
        match &self.address {
            Address::Http(_) if !self.variables.is_empty() || self.folder.is_some() => {
                Err("is a URL, but `env` and `current_dir` are for a command".into())
            }
            Address::Http(url) => http::Http::new(url, &self.headers).map(drop),
            Address::Command(..) if self.headers.is_empty() => Ok(()),
            Address::Command(..) => Err("is a command, but `header` is for a URL".into()),
        }
    }
}

// A URL, a header or an argument may hold a key.
impl fmt::Debug for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upstream").finish_non_exhaustive()
    }
}

impl Proxy {
    /// The error goes on from "the upstream `PREFIX`".
    pub(crate) fn new(
        prefix: &str,
        upstream: Upstream,
        others: &[Arc<Self>],
    ) -> Result<Self, String> {
        if !prefix.is_empty() && others.iter().any(|it| it.prefix.0 == prefix) {
            return Err("has the prefix of another: rename one".into());
        }
        upstream.check()?;
        Ok(Self {
            prefix: names::Prefix::new(prefix)?,
            calls: Semaphore::new(upstream.max_calls as usize),
            upstream,
            status: watch::Sender::new(Status::Starting),
            wanted: Notify::new(),
            watched: watch::Sender::default(),
            suspended: Mutex::default(),
        })
    }
}

/// Ends the supervisors, and so their children, when the server is dropped.
struct Running(#[expect(dead_code, reason = "it acts when dropped")] DropGuard);

/// Starts the supervisors: now, or without a tokio runtime at the first request.
pub(crate) fn start(
    proxies: Vec<Arc<Proxy>>,
    handle: &Handle,
    states: &mut States,
) -> Option<Startup> {
    if proxies.is_empty() {
        return None;
    }
    let stop = CancellationToken::new();
    states.insert(Running(stop.clone().drop_guard()));
    let each = proxies.into_iter().map(move |proxy| {
        let (handle, stop) = (handle.clone(), stop.clone());
        async move {
            let (mut status, wait) = (proxy.status.subscribe(), proxy.upstream.startup_wait);
            tokio::spawn(stop.run_until_cancelled_owned(supervisor::run(proxy, handle)));
            let settled = status.wait_for(|it| !matches!(it, Status::Starting));
            let _ = tokio::time::timeout(wait, settled).await;
        }
    });
    let startup = join_all(each).map(drop).boxed().shared();
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(startup.clone());
    }
    Some(startup)
}
