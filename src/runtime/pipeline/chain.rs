//! Running a call through its middleware, and stopping it so that the middleware still sees how it ended.
//!
//! A cancellation, a time limit or a question drops only the innermost step that is waiting. The steps
//! around that one get the reason as the result of [`Next::run`], so an audit or a metric misses no call.

use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use super::{Call, Layer, Outcome};
use crate::error::Expose;
use crate::panic::catch_panic;
use crate::{Result, lock};

/// How long middleware may go on after its call was stopped.
const GRACE: Duration = Duration::from_secs(10);

/// The rest of a call's middleware, and its handler.
#[derive(Clone)]
pub struct Next {
    chain: Arc<Chain>,
    index: usize,
}

/// The steps of one call.
pub(crate) struct Chain {
    /// The last one answers, and does not go on to its `Next`.
    steps: Vec<Layer>,
    exposed: Arc<[Expose]>,
    /// Why the call must stop, until a step has taken that as its result.
    stop: Mutex<Option<Result<Outcome>>>,
    /// Set once a step has returned. Middleware that is recording a result is not cut short.
    returning: AtomicBool,
}

impl Chain {
    /// Runs the steps until they are done, or until `stop` gives the reason to end the call.
    pub async fn run(
        steps: Vec<Layer>,
        exposed: Arc<[Expose]>,
        call: Call,
        stop: impl Future<Output = Result<Outcome>>,
    ) -> Result<Outcome> {
        let chain =
            Arc::new(Self { steps, exposed, stop: Mutex::default(), returning: false.into() });
        let mut work = pin!(Next { chain: chain.clone(), index: 0 }.run(call));
        // In this order, a call that is done at its first poll sets up none of the rest.
        let reason = tokio::select! {
            biased;
            outcome = &mut work => return outcome,
            reason = stop => reason,
        };
        *lock(&chain.stop) = Some(reason.clone());
        tokio::time::timeout(GRACE, work).await.unwrap_or(reason)
    }

    fn take_stop(&self) -> Option<Result<Outcome>> {
        // A question is always taken, since whoever asked it would wait for ever.
        lock(&self.stop).take_if(|stop| stop.is_ok() || !self.returning.load(Ordering::Relaxed))
    }
}

impl Next {
    /// Passes the call on. A refusal, a time limit, a cancellation and a panic all come back as errors.
    pub async fn run(self, call: Call) -> Result<Outcome> {
        let (chain, cx) = (&self.chain, call.cx.clone());
        let next = Self { chain: chain.clone(), index: self.index + 1 };
        chain.returning.store(false, Ordering::Relaxed);
        let step = catch_panic(async { chain.steps[self.index].boxed(call, next).await });
        let mut step = pin!(cx.abandon_if_dropped(step));
        let outcome = poll_fn(|context| match step.as_mut().poll(context) {
            Poll::Pending => chain.take_stop().map_or(Poll::Pending, Poll::Ready),
            ready => ready,
        });
        let outcome = outcome.await;
        chain.returning.store(true, Ordering::Relaxed);
        outcome.map_err(|error| error.exposed_by(&chain.exposed))
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}
