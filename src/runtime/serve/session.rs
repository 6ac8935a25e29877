//! The settings that a 2025 client makes after `initialize`.

use std::sync::Mutex;

use crate::LogLevel;
use crate::engine::Subscriptions;

#[derive(Default)]
pub(super) struct Settings {
    pub log_level: Mutex<Option<LogLevel>>,
    pub subscriptions: Subscriptions,
}
