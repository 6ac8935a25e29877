//! The succession of servers: one takes the calls, the next starts beside it, earlier ones drain.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::JoinSet;

use super::Problem;
use super::server::{Crash, Launch, Running};
use super::slot::Slot;
use super::state::Shared;
use crate::project::config::Dev;

/// The longest wait between two starts of a server that keeps crashing. One that lasts this long
/// has its earlier crashes forgiven.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Servers {
    shared: Arc<Shared>,
    scratch: PathBuf,
    pub config: Dev,
    current: Option<Running>,
    starting: Slot<Result<Running, Crash>>,
    /// The last that was built.
    latest: Option<Launch>,
    retiring: JoinSet<()>,
    /// Each server that retires holds a receiver until it is gone.
    retired: watch::Sender<()>,
    crashes: u32,
}

pub enum Happening {
    Started(Box<Result<Running, Crash>>),
    Ended(String),
}

impl Servers {
    pub fn new(shared: Arc<Shared>, scratch: PathBuf, config: Dev) -> Self {
        Self {
            shared,
            scratch,
            config,
            current: None,
            starting: Slot::empty(),
            latest: None,
            retiring: JoinSet::new(),
            retired: watch::Sender::new(()),
            crashes: 0,
        }
    }

    pub fn is_starting(&self) -> bool {
        self.starting.is_busy()
    }

    /// Starts a new build's server, unless that very server is running.
    pub fn launch(&mut self, launch: Launch) {
        self.crashes = 0;
        self.latest = Some(launch.clone());
        self.shared.state.send_modify(|state| state.output = None);
        if self.current.as_ref().is_none_or(|it| it.launch != launch) {
            self.start(launch);
        }
    }

    /// Starts the last build again after a crash.
    pub fn revive(&mut self) {
        if let (None, Some(launch)) = (&self.current, self.latest.clone()) {
            self.start(launch);
        }
    }

    pub fn cancel_start(&mut self) {
        self.starting = Slot::empty();
    }

    /// Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Happening {
        let ended = async {
            match &mut self.current {
                Some(current) => current.ended().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            started = self.starting.done() => Happening::Started(Box::new(started)),
            status = ended => Happening::Ended(status),
        }
    }

    /// `Ok` means that a new server takes the calls.
    pub async fn handle(&mut self, happening: Happening) -> Result<(), Problem> {
        let mut crash = match happening {
            Happening::Started(started) => match *started {
                Ok(running) => {
                    self.replace(Some(running));
                    return Ok(());
                }
                Err(crash) => crash,
            },
            Happening::Ended(status) => {
                let Some(running) = self.current.take() else {
                    return Ok(());
                };
                if running.since.elapsed() > LONGEST_PAUSE {
                    self.crashes = 0;
                }
                running.crash(&status).await
            }
        };
        let mut revivable = None;
        let help = if self.current.is_some() {
            "if it needs a port or a lock that the last server holds, set `exclusive = true` \
             under `[dev]` in `chapplin.toml`"
                .to_owned()
        } else {
            let pause = LONGEST_PAUSE.min(Duration::from_secs((1 << self.crashes.min(6)) / 2));
            self.crashes += 1;
            revivable = Some(Instant::now() + pause);
            match pause.as_secs() {
                0 => "the next request starts it again".to_owned(),
                seconds => format!("after {seconds} s, the next request starts it again"),
            }
        };
        crash.diagnostic.help.get_or_insert(help);
        self.shared.state.send_modify(|state| {
            state.server = self.current.as_ref().map(|it| Arc::clone(&it.upstream));
            state.revivable = revivable;
            state.output = Some(crash.output);
        });
        Err(Problem::from(&crash.diagnostic))
    }

    pub async fn stop(mut self) {
        self.cancel_start();
        self.retiring.shutdown().await;
        self.shared.state.send_modify(|state| state.server = None);
        if let Some(running) = self.current.take() {
            running.retire(Duration::from_secs(1)).await;
        }
    }

    fn start(&mut self, launch: Launch) {
        self.shared.state.send_modify(|it| it.busy.server = true);
        let alone = self.config.exclusive.then(|| self.retired.clone());
        if alone.is_some() {
            self.replace(None);
        }
        let start = launch.start(self.scratch.clone(), Arc::clone(&self.shared));
        self.starting = Slot::of(async move {
            if let Some(retired) = alone {
                retired.closed().await;
            }
            start.await
        });
    }

    fn replace(&mut self, new: Option<Running>) {
        let old = std::mem::replace(&mut self.current, new);
        self.shared.state.send_modify(|state| {
            state.draining.retain(|it| it.strong_count() > 0);
            (state.draining).extend(state.server.take().as_ref().map(Arc::downgrade));
            if let Some(new) = &self.current {
                state.server = Some(Arc::clone(&new.upstream));
                state.generation = new.upstream.generation;
                state.revivable = None;
            }
        });
        while self.retiring.try_join_next().is_some() {}
        if let Some(old) = old {
            let deadline = Duration::from_secs(self.config.drain_seconds.unwrap_or(60).into());
            let place = self.retired.subscribe();
            self.retiring.spawn(async move {
                old.retire(deadline).await;
                drop(place);
            });
        }
    }
}
