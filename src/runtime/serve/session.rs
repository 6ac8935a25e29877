//! The settings that a 2025 client makes after `initialize`.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rmcp::ErrorData;

use crate::engine::{Answered, check_uri};
use crate::{LogLevel, lock};

/// How many resources one client may watch.
const MAX_SUBSCRIPTIONS: usize = 256;

#[derive(Default)]
pub(super) struct Settings {
    pub log_level: Mutex<Option<LogLevel>>,
    subscriptions: Mutex<BTreeSet<String>>,
}

impl Settings {
    pub fn subscribe(&self, uri: String) -> Answered<()> {
        check_uri(&uri)?;
        let mut subscriptions = lock(&self.subscriptions);
        check_subscriptions(subscriptions.len() + usize::from(!subscriptions.contains(&uri)))?;
        subscriptions.insert(uri);
        Ok(())
    }

    pub fn unsubscribe(&self, uri: &str) {
        lock(&self.subscriptions).remove(uri);
    }

    pub fn subscriptions(&self) -> Vec<String> {
        lock(&self.subscriptions).iter().cloned().collect()
    }
}

pub(super) fn check_subscriptions(count: usize) -> Answered<()> {
    if count > MAX_SUBSCRIPTIONS {
        let message = format!("a client may subscribe to at most {MAX_SUBSCRIPTIONS} resources");
        return Err(ErrorData::invalid_params(message, None));
    }
    Ok(())
}

pub(super) fn too_many_sessions(limit: u32) -> ErrorData {
    let message =
        format!("the server has its limit of {limit} sessions (--max-sessions): try again later");
    tracing::warn!("{message}");
    ErrorData::internal_error(message, None)
}
