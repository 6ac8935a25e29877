//! Running users' code: within the limit on calls, in a span, and until a time limit or a cancellation.

use std::future::{poll_fn, ready};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rmcp::ErrorData;
use tracing::{Instrument, Span};

use super::Engine;
use crate::budget::{Overload, Permit};
use crate::call::{Binding, Caller, Capabilities, Confirmations, Retry, Rounds, Setup};
use crate::panic::catch_panic;
use crate::pipeline::{Call, Chain, Definition, Layer, Method, Outcome};
use crate::{Ctx, Error, ErrorKind, Identity, Object, Refusal, Result};

/// A call that has not yet entered the pipeline.
pub(super) struct Request {
    pub call: Call,
    /// What is wrong with the request. Middleware still sees the call, and the handler does not.
    pub refusal: Option<Error>,
}

/// What answers a call, after the middleware.
pub(super) struct Target {
    pub definition: Option<Arc<Definition>>,
    pub handler: Layer,
    pub timeout: Option<Duration>,
}

impl Request {
    pub fn cx(&self) -> &Ctx {
        self.call.cx()
    }
}

impl Target {
    pub fn of(definition: Arc<Definition>, handler: Layer) -> Self {
        Self { definition: Some(definition), handler, timeout: None }
    }

    pub fn answering(outcome: Result<Outcome>) -> Self {
        let handler = Arc::new(move |_, _| ready(outcome.clone()));
        Self { definition: None, handler, timeout: None }
    }

    pub fn failing(error: Error) -> Self {
        Self::answering(Err(error))
    }
}

impl Engine {
    pub(super) fn request(
        &self,
        caller: Arc<Caller>,
        method: Method,
        name: &str,
        arguments: Object,
        retry: Retry,
        mut setup: Setup,
    ) -> Request {
        let mut refusal = None;
        let can_ask = retry.state.is_some() || caller.capabilities() != Capabilities::default();
        if caller.modern && can_ask && method != Method::Subscribe {
            let binding =
                Binding::new(method.as_str(), name, &arguments, caller.identity.as_deref());
            match Rounds::resume(&self.shared.codec, binding, retry) {
                Ok(rounds) => setup.rounds = Some(rounds),
                Err(error) => refusal = Some(error),
            }
        }
        if caller.modern && caller.stated_log_level().is_some_and(|level| level.is_err()) {
            let message = "_meta names an unknown logLevel: use one from `debug` to `emergency`";
            refusal = Some(Error::protocol(ErrorData::invalid_params(message, None)));
        }
        let confirmed = setup.confirmations.as_ref().and_then(Confirmations::idempotency_key);
        let earlier = confirmed.or_else(|| setup.rounds.as_ref()?.idempotency_key());
        setup.idempotency_key = setup.idempotency_key.or(earlier);
        let cx = Ctx::new(self.shared.clone(), caller, setup);
        Request {
            call: Call { cx, method, name: name.to_owned(), arguments, definition: None },
            refusal,
        }
    }

    /// Runs a call through the pipeline. An error that comes out is fit for the caller to read.
    pub(super) async fn run(&self, request: Request, target: Target) -> Result<Outcome> {
        let Request { mut call, refusal } = request;
        let Target { definition, handler, timeout } = target;
        let cx = call.cx.clone();
        call.definition = definition.clone();

        let permit = self.admit(&cx);
        #[cfg(feature = "oauth")]
        let (permit, method) = (cx.check_guest(definition.as_deref()).and(permit), call.method);
        let mut steps = self.observers.clone();
        if permit.is_ok() {
            let own = definition.iter().flat_map(|definition| &definition.layers);
            steps.extend(self.middleware.iter().chain(own).cloned());
        }
        let refusal = permit.as_ref().err().cloned().or(refusal);
        steps.push(refusal.map_or(handler, |error| Target::failing(error).handler));

        let span = span(&cx, call.method.as_str(), call.label());
        let stop = async || {
            tokio::select! {
                biased;
                questions = cx.input_required() => questions.map(Outcome::InputRequired),
                error = self.interrupted(&cx, timeout) => Err(error),
            }
        };
        // Boxed when first polled, so that a quick call has a small future to copy.
        let stop = async { Box::pin(stop()).await };
        let work = async {
            let mut work = pin!(Chain::run(steps, self.exposed.clone(), call, stop));
            let outcome = poll_fn(|context| {
                definition.iter().for_each(|it| _ = it.on_threads.fetch_add(1, Ordering::Relaxed));
                let polled = work.as_mut().poll(context);
                definition.iter().for_each(|it| _ = it.on_threads.fetch_sub(1, Ordering::Relaxed));
                polled
            });
            let outcome = outcome.await;
            #[cfg(feature = "oauth")]
            let outcome = super::public::in_hosts_form(&cx, method, outcome);
            let outcome = finish(&cx, outcome)?;
            // A task keeps its result in the store.
            if cx.0.setup.task.is_none() {
                cx.0.caller.link.hold_result(outcome.size())?;
            }
            Ok(outcome)
        };
        work.instrument(span).await
    }

    /// Runs a callback that the pipeline does not cover: a list, a completion, or discovery.
    pub(super) async fn run_callback<T>(
        &self,
        cx: &Ctx,
        method: &'static str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let _permit = self.admit(cx)?;
        let work = async {
            let result = tokio::select! {
                biased;
                result = cx.abandon_if_dropped(catch_panic(work)) => result,
                error = async { Box::pin(self.interrupted(cx, None)).await } => Err(error),
            };
            finish(cx, result.map_err(|error| error.exposed_by(&self.exposed)))
        };
        work.instrument(span(cx, method, "")).await
    }

    fn admit(&self, cx: &Ctx) -> Result<Permit> {
        self.shared.budget.calls.take(cx.0.caller.account(), 1).map_err(Overload::into_error)
    }

    async fn interrupted(&self, cx: &Ctx, timeout: Option<Duration>) -> Error {
        let cancelled =
            cx.0.setup.task.as_ref().map_or(&cx.0.caller.cancel, |task| &task.stop).cancelled();
        let timeout = timeout.or(self.options.call_timeout).unwrap_or(Duration::MAX);
        if tokio::time::timeout(timeout, cancelled).await.is_ok() {
            return Error::new(ErrorKind::Cancelled, "the call was cancelled");
        }
        tracing::warn!("call stopped at its time limit of {timeout:?}");
        let message =
            format!("the call was stopped at its time limit of {timeout:?}; it may be partly done");
        Error::new(ErrorKind::TimedOut, message)
    }
}

fn span(cx: &Ctx, method: &'static str, name: &str) -> Span {
    let (id, subject) = (cx.0.id, cx.identity().map(Identity::subject));
    tracing::info_span!("call", %id, method, definition = name, subject)
}

fn finish<T>(cx: &Ctx, result: Result<T>) -> Result<T> {
    cx.end();
    tracing::debug!(failed = result.is_err(), "call ended");
    result.map_err(|error| {
        if let Some(refusal) = error.downcast_ref::<Refusal>()
            && error.kind() == ErrorKind::Forbidden
        {
            cx.0.caller.link.refuse(refusal);
        }
        error.disclose(cx.0.caller.policy.internal_errors, &cx.0.id)
    })
}
