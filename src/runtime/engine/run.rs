//! Running users' code: with a limit on load, a span, a timeout, cancellation and a guard against panics.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use rmcp::model::InputRequiredResult;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Answered, Engine};
use crate::call::{Abilities, Call, CallId, Caller, Retry, Rounds};
use crate::{Ctx, Error, Identity, Object, Result};

/// How a run ended, if it did not fail.
pub(crate) enum Outcome<T> {
    Done(T),
    /// The client is to repeat its request with answers.
    Asking(InputRequiredResult),
}

pub(super) struct Request<'a> {
    pub method: &'static str,
    pub name: &'a str,
    pub arguments: Object,
    pub resource_uri: Option<&'a str>,
    /// Present for the methods that may ask a 2026 client questions.
    pub retry: Option<Retry>,
    pub timeout: Option<Duration>,
}

impl<'a> Request<'a> {
    pub fn new(method: &'static str, name: &'a str) -> Self {
        Self {
            method,
            name,
            arguments: Object::new(),
            resource_uri: None,
            retry: None,
            timeout: None,
        }
    }
}

/// Counts what is in flight, up to a limit.
pub(crate) struct Load {
    free: Arc<Semaphore>,
    pub limit: u32,
}

impl Load {
    pub fn new(limit: u32) -> Self {
        let limit = limit.min(Semaphore::MAX_PERMITS.try_into().unwrap_or(u32::MAX));
        Self { free: Arc::new(Semaphore::new(limit as usize)), limit }
    }

    pub fn admit(&self) -> Option<OwnedSemaphorePermit> {
        self.free.clone().try_acquire_owned().ok()
    }

    /// Resolves once nothing is in flight. Meanwhile nothing more is admitted.
    pub async fn idle(&self) {
        let _ = self.free.acquire_many(self.limit).await;
    }
}

impl Engine {
    /// Runs `work`. An error that comes out is fit for the caller to read.
    pub(super) async fn run<T, Fut: Future<Output = Result<T>>>(
        self: &Arc<Self>,
        caller: Caller,
        request: Request<'_>,
        work: impl FnOnce(Object, Ctx) -> Fut,
    ) -> Result<Outcome<T>> {
        let Request { method, name, arguments, resource_uri, retry, timeout } = request;
        let _place = self.calls.admit().ok_or_else(|| self.busy())?;
        let can_ask = |retry: &Retry| {
            caller.modern && (retry.state.is_some() || caller.abilities() != Abilities::default())
        };
        let rounds = retry.filter(can_ask).map(|retry| {
            Rounds::resume(
                &self.codec,
                (method, name, &arguments),
                caller.identity.as_deref(),
                retry,
            )
        });
        let id = CallId(self.next_call.fetch_add(1, Ordering::Relaxed));
        let cx = Ctx(Arc::new(Call {
            engine: self.clone(),
            caller,
            id,
            resource_uri: resource_uri.map(str::to_owned),
            abandoned: CancellationToken::new(),
            rounds: rounds.transpose()?,
            progress: Mutex::new(f64::NEG_INFINITY),
        }));

        let guarded = async {
            let abandon = cx.0.abandoned.drop_guard_ref();
            let work = AssertUnwindSafe(async { work(arguments, cx.clone()).await }).catch_unwind();
            // In this order, a handler that is done at its first poll sets up none of the rest.
            let outcome = tokio::select! {
                biased;
                result = work => {
                    abandon.disarm();
                    result.unwrap_or_else(|panic| Err(panicked(&*panic))).map(Outcome::Done)
                }
                questions = self.questions(&cx) => questions.map(Outcome::Asking),
                () = cx.0.caller.cancel.cancelled() => Err(Error::msg("the call was cancelled")),
                error = timed_out(timeout.or(self.options.call_timeout)) => Err(error),
            };
            tracing::debug!(failed = outcome.is_err(), "call ended");
            outcome.map_err(|error| error.disclose(&id))
        };
        let name = &name[..name.floor_char_boundary(200)];
        let subject = cx.identity().map(Identity::subject);
        let span = tracing::info_span!("call", %id, method, definition = name, subject);
        guarded.instrument(span).await
    }

    /// [`Engine::run`], for the methods that cannot end in a question.
    pub(super) async fn run_plain<T, Fut: Future<Output = Result<T>>>(
        self: &Arc<Self>,
        caller: Caller,
        request: Request<'_>,
        work: impl FnOnce(Ctx) -> Fut,
    ) -> Answered<T> {
        match self.run(caller, request, |_, cx| work(cx)).await {
            Ok(Outcome::Done(result)) => Ok(result),
            Ok(Outcome::Asking(_)) => Err(Error::msg("this method cannot ask").into_protocol(None)),
            Err(error) => Err(error.into_protocol(None)),
        }
    }

    async fn questions(&self, cx: &Ctx) -> Result<InputRequiredResult> {
        match &cx.0.rounds {
            Some(rounds) => rounds.interrupted(&self.codec).await,
            None => std::future::pending().await,
        }
    }

    fn busy(&self) -> Error {
        if self.closing.is_cancelled() {
            return Error::msg("the server is shutting down, and did not start this call");
        }
        let limit = self.calls.limit;
        let message = format!(
            "the server is running its limit of {limit} calls (--max-calls): try again shortly"
        );
        tracing::warn!("{message}");
        Error::msg(message)
    }
}

async fn timed_out(timeout: Option<Duration>) -> Error {
    let Some(timeout) = timeout else {
        return std::future::pending().await;
    };
    tokio::time::sleep(timeout).await;
    tracing::warn!("call stopped at its time limit of {timeout:?}");
    Error::msg(format_args!(
        "the call was stopped at its time limit of {timeout:?}; it may be partly done"
    ))
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    Error::internal(format!("the handler panicked: {}", message.unwrap_or("no message")))
}
