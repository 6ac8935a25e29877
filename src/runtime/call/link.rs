//! The client of a call: what it declared, and the way back to it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::ConnectInfo;
use axum::http::Extensions;
use axum::http::request::Parts;
use futures::future::BoxFuture;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::LogLevel;
use crate::budget::Account;
use crate::{Identity, Object, Policy, Refusal};

/// Carries messages to the client while a call runs. Each transport has its own.
pub(crate) trait Link: Send + Sync {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()>;

    /// Sends a 2025 client a request, and waits for its result or for the reason that there is none.
    /// Dropping the future withdraws the request.
    fn request(
        &self,
        _method: &'static str,
        _params: Value,
    ) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(async { Err("it takes no requests".into()) })
    }

    /// What a 2025 client declared in `initialize`.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// The name that a 2025 client gave in `initialize`.
    fn client_name(&self) -> Option<&str> {
        None
    }

    /// The level that a 2025 client has set.
    fn log_level(&self) -> Option<LogLevel> {
        None
    }

    /// Counts a result against the budget from now on, and not only once it is serialized.
    fn hold_result(&self, _bytes: usize) -> crate::Result<()> {
        Ok(())
    }

    /// Has the response carry this status and challenge, where the transport has such things.
    fn refuse(&self, _refusal: &Refusal) {}
}

/// How a request came.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Transport {
    Http,
    Stdio,
    /// From the test client, or from the server itself.
    InProcess,
}

/// Everything about a request but what it asks for.
pub(crate) struct Caller {
    /// Whether it speaks 2026-07-28 or later, and so states its facts in each request's `_meta`.
    pub modern: bool,
    pub meta: Object,
    pub request_id: Option<RequestId>,
    pub transport: Transport,
    pub policy: Policy,
    pub link: Arc<dyn Link>,
    pub http: Option<Parts>,
    pub identity: Option<Arc<Identity>>,
    /// Fires when the client no longer wants an answer.
    pub cancel: CancellationToken,
}

/// The link of a client that only listens for changes.
struct NoLink;

impl Link for NoLink {
    fn notify(&self, _: &'static str, _: Value) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

impl Caller {
    /// A 2025 client that waits for notifications, and has no request in progress.
    pub fn listening(policy: Policy, http: Option<Parts>, identity: Option<Arc<Identity>>) -> Self {
        let transport = if http.is_some() { Transport::Http } else { Transport::Stdio };
        let (meta, request_id, cancel) = Default::default();
        Self {
            modern: false,
            meta,
            request_id,
            transport,
            policy,
            link: Arc::new(NoLink),
            http,
            identity,
            cancel,
        }
    }

    pub fn address(&self) -> Option<IpAddr> {
        address_of(&self.http.as_ref()?.extensions)
    }

    pub fn account(&self) -> Account {
        match self.transport {
            Transport::Stdio => Account::Sole,
            _ => Account::of(self.identity.as_deref().map(Identity::subject), self.address()),
        }
    }

    pub fn capabilities(&self) -> Capabilities {
        if !self.modern {
            return self.link.capabilities();
        }
        self.meta
            .get("io.modelcontextprotocol/clientCapabilities")
            .map(Capabilities::declared)
            .unwrap_or_default()
    }

    /// Whether it declares the tasks extension, which the 2025 revisions do not have.
    pub fn takes_tasks(&self) -> bool {
        let declared = self.meta.get("io.modelcontextprotocol/clientCapabilities");
        self.modern
            && declared
                .is_some_and(|it| it["extensions"][rmcp::model::TASKS_EXTENSION_ID].is_object())
    }

    pub fn client_name(&self) -> Option<&str> {
        if !self.modern {
            return self.link.client_name();
        }
        self.meta.get("io.modelcontextprotocol/clientInfo")?["name"].as_str()
    }

    /// The least level to send. A 2026 client that names none gets no messages.
    pub fn log_level(&self) -> Option<LogLevel> {
        if !self.modern {
            return self.link.log_level().or(Some(LogLevel::Info));
        }
        self.stated_log_level()?.ok()
    }

    pub fn stated_log_level(&self) -> Option<serde_json::Result<LogLevel>> {
        self.meta.get("io.modelcontextprotocol/logLevel").map(LogLevel::deserialize)
    }
}

/// The peer's address. An app that serves the router itself may not have recorded it.
pub(crate) fn address_of(extensions: &Extensions) -> Option<IpAddr> {
    extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip().to_canonical())
}

/// The kinds of question that a client can answer, as bits.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Capabilities(pub u8);

impl Capabilities {
    pub const FORM: Self = Self(1);
    pub const URL: Self = Self(2);
    pub const SAMPLING: Self = Self(4);
    pub const ROOTS: Self = Self(8);

    pub fn declared(capabilities: &Value) -> Self {
        let elicitation = &capabilities["elicitation"];
        let url = elicitation["url"].is_object();
        // A client that names no mode means forms.
        let form = elicitation["form"].is_object() || (elicitation.is_object() && !url);
        let all = [
            (form, Self::FORM),
            (url, Self::URL),
            (capabilities["sampling"].is_object(), Self::SAMPLING),
            (capabilities["roots"].is_object(), Self::ROOTS),
        ];
        Self(all.iter().filter(|(declared, _)| *declared).map(|(_, capability)| capability.0).sum())
    }

    pub fn has(self, capability: Self) -> bool {
        self.0 & capability.0 != 0
    }
}
