//! The client of a call: what it declared, and the way back to it.

use std::sync::Arc;

use axum::http::request::Parts;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::LogLevel;
use crate::{Identity, Object};

/// Carries messages to the client while a call runs. Each transport has its own.
pub(crate) trait Link: Send + Sync {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()>;

    /// Sends a 2025 client a request, and waits for its result or for the reason that there is none.
    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>>;

    /// What a 2025 client declared in `initialize`.
    fn abilities(&self) -> Abilities;

    /// The name that a 2025 client gave in `initialize`.
    fn client_name(&self) -> Option<&str>;

    /// The level that a 2025 client has set.
    fn log_level(&self) -> Option<LogLevel>;
}

/// Everything about a request but what it asks for.
pub(crate) struct Caller {
    /// Whether it speaks 2026-07-28 or later, and so states its facts in each request's `_meta`.
    pub modern: bool,
    pub meta: Object,
    pub link: Arc<dyn Link>,
    pub http: Option<Parts>,
    pub identity: Option<Arc<Identity>>,
    /// Fires when the client no longer wants an answer.
    pub cancel: CancellationToken,
}

impl Caller {
    pub fn abilities(&self) -> Abilities {
        if !self.modern {
            return self.link.abilities();
        }
        self.meta
            .get("io.modelcontextprotocol/clientCapabilities")
            .map(Abilities::declared)
            .unwrap_or_default()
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
        LogLevel::deserialize(self.meta.get("io.modelcontextprotocol/logLevel")?).ok()
    }
}

/// The kinds of question that a client can answer, as bits.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Abilities(pub u8);

impl Abilities {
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
        Self(all.iter().filter(|(declared, _)| *declared).map(|(_, ability)| ability.0).sum())
    }

    pub fn has(self, ability: Self) -> bool {
        self.0 & ability.0 != 0
    }
}
