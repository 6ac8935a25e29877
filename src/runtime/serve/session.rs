//! The settings that a 2025 client makes after `initialize`.

use std::sync::Mutex;

use crate::LogLevel;
use crate::engine::Subscriptions;

#[derive(Default)]
pub(super) struct Settings {
    pub log_level: Mutex<Option<LogLevel>>,
    pub subscriptions: Subscriptions,
}

pub(super) fn too_many_sessions(limit: u32) -> rmcp::ErrorData {
    let message =
        format!("the server has its limit of {limit} sessions (--max-sessions): try again later");
    rmcp::ErrorData::internal_error(message, None)
}
