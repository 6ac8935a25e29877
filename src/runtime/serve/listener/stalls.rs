//! The connections that wait for their clients: to send a request, or to read a response.
//!
//! Each may wait only so long, and only so many may wait. Past that the oldest is closed, so a client
//! that holds many cannot keep out one that is active.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::budget::Throttle;
use crate::{Options, lock};

/// How long a request that has not arrived whole can hold up a shutdown.
const LAST_CALL: Duration = Duration::from_secs(1);

pub(super) struct Stalls {
    limit: usize,
    io_timeout: Duration,
    idle_timeout: Duration,
    waiting: Mutex<Waiting>,
    warning: Throttle,
}

#[derive(Default)]
struct Waiting {
    /// By ticket, and so the oldest first.
    all: BTreeMap<u64, (Wait, Instant, CancellationToken)>,
    last_ticket: u64,
    closing_since: Option<Instant>,
}

/// What a connection waits for.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Request,
    RestOfHeaders,
    Body,
    Reader,
}

/// One connection's progress.
pub(super) struct Watch {
    stalls: Arc<Stalls>,
    state: Mutex<(Progress, Option<(Wait, u64)>)>,
    /// Fires when the connection is to be dropped.
    pub closed: CancellationToken,
}

#[derive(Default)]
pub(super) struct Progress {
    pub requests: u32,
    pub has_partial_headers: bool,
    pub awaits_body: bool,
    pub awaits_reader: bool,
}

/// A request that is being served, until this is dropped.
pub(super) struct Serving(Arc<Watch>);

impl Stalls {
    pub fn new(options: &Options) -> Arc<Self> {
        let Options { io_timeout, idle_timeout, .. } = *options;
        let (limit, (waiting, warning)) =
            (options.max_idle_connections as usize, Default::default());
        Arc::new(Self { limit, io_timeout, idle_timeout, waiting, warning })
    }

    pub fn watch(self: &Arc<Self>) -> Arc<Watch> {
        let (state, closed) = Default::default();
        let watch = Watch { stalls: self.clone(), state, closed };
        watch.update(|_| {});
        Arc::new(watch)
    }

    pub fn hurry(&self) {
        lock(&self.waiting).closing_since = Some(Instant::now());
    }

    pub fn close_oldest(&self, count: usize) {
        let mut waiting = lock(&self.waiting);
        for (_, (.., closed)) in std::iter::from_fn(|| waiting.all.pop_first()).take(count) {
            closed.cancel();
        }
    }

    pub fn close_overdue(&self) {
        let (now, mut has_stalled) = (Instant::now(), false);
        let Waiting { all, closing_since, .. } = &mut *lock(&self.waiting);
        let is_late = |since| closing_since.is_some_and(|it| now - it.max(since) > LAST_CALL);
        for (wait, since, closed) in all.values() {
            let limit = match wait {
                Wait::Request => self.idle_timeout,
                // `/mcp` gets the time to say what went wrong.
                Wait::Body => self.io_timeout.saturating_add(LAST_CALL),
                Wait::RestOfHeaders | Wait::Reader => self.io_timeout,
            };
            if now - *since > limit || (*wait != Wait::Reader && is_late(*since)) {
                has_stalled |= *wait != Wait::Request;
                closed.cancel();
            }
        }
        all.retain(|_, (.., closed)| !closed.is_cancelled());
        if has_stalled {
            self.warning.warn("closed a connection whose client had stalled (--io-timeout)");
        }
    }
}

impl Watch {
    pub fn update(&self, change: impl FnOnce(&mut Progress)) {
        let (progress, ticket) = &mut *lock(&self.state);
        change(progress);
        let wait = match *progress {
            Progress { awaits_reader: true, .. } => Some(Wait::Reader),
            Progress { requests: 0, has_partial_headers: true, .. } => Some(Wait::RestOfHeaders),
            Progress { requests: 0, .. } => Some(Wait::Request),
            Progress { awaits_body, .. } => awaits_body.then_some(Wait::Body),
        };
        if wait == ticket.map(|(wait, _)| wait) {
            return;
        }
        let mut waiting = lock(&self.stalls.waiting);
        ticket.and_then(|(_, number)| waiting.all.remove(&number));
        waiting.last_ticket += 1;
        *ticket = wait.map(|wait| (wait, waiting.last_ticket));
        waiting.all.extend(
            ticket.map(|(wait, number)| (number, (wait, Instant::now(), self.closed.clone()))),
        );
        if waiting.all.len() > self.stalls.limit {
            drop(waiting);
            self.stalls.close_oldest(1);
            self.stalls
                .warning
                .warn("closed the oldest of too many idle connections (--max-idle-connections)");
        }
    }

    pub fn serve_request(self: &Arc<Self>) -> Serving {
        self.update(|it| (it.requests, it.has_partial_headers) = (it.requests + 1, false));
        Serving(self.clone())
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.update(|it| it.requests -= 1);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let (_, Some((_, number))) = *lock(&self.state) {
            lock(&self.stalls.waiting).all.remove(&number);
        }
    }
}
