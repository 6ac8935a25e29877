//! The builder methods that put a user's code around calls, and around the life of the process.

use std::sync::Arc;

use tracing_subscriber::{Layer, Registry};

use super::Server;
use crate::pipeline::{Definition, Middleware};
use crate::{Ctx, Error, Identity, Policy, Result, States};

impl Server {
    /// Runs [middleware](crate::pipeline) around every tool call, resource read, subscription and
    /// prompt. The first one added is the outermost.
    pub fn around(mut self, middleware: impl Middleware) -> Self {
        self.middleware.push(Arc::new(middleware));
        self
    }

    /// Shows a caller only the definitions for which `shows` is true. What it hides is in no list,
    /// completion or notification, and answers as an unknown name does. With several, all must agree.
    ///
    /// ```
    /// let server = chapplin::Server::new("shop", "1.0.0").filter(|definition, cx| {
    ///     !definition.has_tag("admin") || cx.identity().is_some_and(|who| who.has_scope("admin"))
    /// });
    /// ```
    pub fn filter(
        mut self,
        shows: impl Fn(&Definition, &Ctx) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.filters.push(Box::new(shows));
        self
    }

    /// Lets callers read the text of an `E` that a handler passed on with `?`, in a release build too.
    /// Its causes stay hidden.
    pub fn expose<E: std::error::Error + 'static>(self) -> Self {
        self.expose_with(|error: &E| Error::msg(error))
    }

    /// Like [`Server::expose`], but `convert` chooses the kind, the text, the code and the data.
    pub fn expose_with<E: std::error::Error + 'static>(
        mut self,
        convert: impl Fn(&E) -> Error + Send + Sync + 'static,
    ) -> Self {
        self.exposed.push(Box::new(move |error| error.downcast_ref().map(&convert)));
        self
    }

    /// Sets what is disclosed and who is trusted, in place of the build's default.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Says who calls over stdio, where no verifier runs. Scopes are then checked there too.
    pub fn stdio_identity(mut self, identity: Identity) -> Self {
        self.hosting.stdio_identity = Some(Arc::new(identity));
        self
    }

    /// Serves `/readyz`: 200 while every check passes, and 503 if one fails or a shutdown has begun.
    /// The checks run at most once a second, and their errors go only to the log.
    pub fn readiness<Fut>(mut self, check: impl Fn(States) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<()>> + Send + 'static,
    {
        self.hosting.readiness.push(Box::new(move |states| Box::pin(check(states))));
        self
    }

    /// Runs `hook` when the server stops, after its calls and [spawned work](Ctx::spawn) have ended.
    /// Hooks run in the order added. A quarter of `--shutdown-timeout`, up to 5 seconds, is kept for them.
    pub fn on_shutdown<Fut>(mut self, hook: impl FnOnce(States) -> Fut + Send + 'static) -> Self
    where
        Fut: Future<Output = Result<()>> + Send + 'static,
    {
        self.hosting.shutdown_hooks.push(Box::new(move |states| Box::pin(hook(states))));
        self
    }

    /// Sends the log to this `tracing` layer too. `--log` filters it as it does stderr.
    pub fn log_layer(mut self, layer: impl Layer<Registry> + Send + Sync) -> Self {
        self.log_layers.push(Box::new(layer));
        self
    }
}
