//! What a second run of a task knows of the first one's request.

use std::sync::Arc;

use futures::future::{BoxFuture, ready};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::{Caller, Capabilities, Link, Transport};
use crate::{Ctx, Identity, LogLevel, Object, Policy};

/// Headers and `_meta` are left out, because they may hold credentials.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Rerun {
    /// As the client sent them, since middleware runs again.
    pub arguments: Object,
    pub idempotency_key: String,
    scopes: Vec<String>,
    claims: Object,
    capabilities: u8,
    client_name: Option<String>,
    stdio: bool,
}

impl Rerun {
    pub fn of(cx: &Ctx, arguments: Object) -> Self {
        Self {
            arguments,
            idempotency_key: cx.idempotency_key().to_owned(),
            scopes: cx.identity().map(|it| it.scopes().to_vec()).unwrap_or_default(),
            claims: cx.identity().map(|it| it.claims.clone()).unwrap_or_default(),
            capabilities: cx.0.caller.capabilities().0,
            client_name: cx.client_name().map(str::to_owned),
            stdio: cx.0.caller.transport == Transport::Stdio,
        }
    }

    pub fn into_caller(self, subject: Option<&str>, policy: Policy) -> Caller {
        let identity = subject.map(|subject| {
            let mut identity = Identity::new(subject).with_scopes(&self.scopes);
            identity.claims.clone_from(&self.claims);
            Arc::new(identity)
        });
        let transport = if self.stdio { Transport::Stdio } else { Transport::InProcess };
        let (link, (meta, cancel)) = (Arc::new(self), Default::default());
        Caller {
            modern: false,
            meta,
            request_id: None,
            transport,
            policy,
            link,
            http: None,
            identity,
            cancel,
        }
    }
}

/// A second run has no request to send anything on, and knows only what its client declared.
impl Link for Rerun {
    fn notify(&self, _: &'static str, _: Value) -> BoxFuture<'_, ()> {
        Box::pin(ready(()))
    }

    fn request(&self, _: &'static str, _: Value) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(ready(Err("its request is over".into())))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities(self.capabilities)
    }

    fn client_name(&self) -> Option<&str> {
        self.client_name.as_deref()
    }

    fn log_level(&self) -> Option<LogLevel> {
        None
    }
}
