//! A task as it is stored, and as the tasks extension shows it.
//!
//! Stored tasks outlast releases: give every new field a default.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::CallToolResult;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::rerun::Rerun;
use crate::call::Activity;
use crate::{Identity, Object};

const POLL_INTERVAL_MS: u32 = 1000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Task {
    pub tool: String,
    /// The subject of the caller. An anonymous caller's task is guarded by its id alone.
    pub owner: Option<String>,
    /// What the tool required of its caller, and so what reading its result requires.
    pub scopes: Vec<String>,
    /// Milliseconds since 1970.
    pub created: i64,
    pub updated: i64,
    /// The key of the lease of the process that runs it.
    pub runner: String,
    /// Counts from 1. A process owns the task only while this is the run that it started.
    pub run: u32,
    /// Present while the task may be run again.
    pub request: Option<Rerun>,
    pub activity: Activity,
    pub end: Option<End>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum End {
    Completed(CallToolResult),
    Failed(ErrorData),
    Cancelled,
}

impl Task {
    pub fn belongs_to(&self, caller: Option<&Identity>) -> bool {
        // A guest who signs in keeps the tasks that they started.
        (self.owner.is_none() || self.owner.as_deref() == caller.map(Identity::subject))
            && caller.is_none_or(|caller| self.scopes.iter().all(|scope| caller.has_scope(scope)))
    }

    /// Ends the task, and forgets its arguments, answers and claims.
    pub fn finish(&mut self, end: End) {
        (self.end, self.request, self.activity) = (Some(end), None, Activity::default());
    }

    pub fn open_questions(&self) -> impl Iterator<Item = (&String, &Value)> {
        let unanswered = self.activity.questions.iter().filter(|(_, it)| it.answer.is_none());
        unanswered.filter_map(|(key, question)| Some((key, question.request.as_ref()?)))
    }

    pub fn status_message(&self) -> Option<String> {
        if let Some(End::Failed(error)) = &self.end {
            return Some(error.message.to_string());
        }
        let progress = self.activity.progress.as_ref()?;
        let done = progress["progress"].as_f64()?;
        Some(match (progress["message"].as_str(), progress["total"].as_f64()) {
            (Some(message), _) => message.to_owned(),
            (None, Some(total)) => format!("{done} of {total}"),
            (None, None) => format!("{done} done"),
        })
    }

    /// The result of `tasks/get`. The task expires `ttl` after its last change.
    pub fn to_wire(&self, id: &str, ttl: Duration) -> Value {
        let questions: Object =
            self.open_questions().map(|(key, request)| (key.clone(), request.clone())).collect();
        let mut wire = match &self.end {
            Some(End::Completed(result)) => json!({ "status": "completed", "result": result }),
            Some(End::Failed(error)) => json!({ "status": "failed", "error": error }),
            Some(End::Cancelled) => json!({ "status": "cancelled" }),
            None if questions.is_empty() => json!({ "status": "working" }),
            None => json!({ "status": "input_required", "inputRequests": questions }),
        };
        wire["taskId"] = id.into();
        wire["statusMessage"] = self.status_message().into();
        wire["createdAt"] = rfc3339(self.created).into();
        wire["lastUpdatedAt"] = rfc3339(self.updated).into();
        wire["ttlMs"] = (self.updated - self.created + ttl.as_millis() as i64).into();
        wire["pollIntervalMs"] = POLL_INTERVAL_MS.into();
        if let Some(progress) = &self.activity.progress {
            wire["_meta"] = json!({ "chapplin/progress": progress });
        }
        wire
    }
}

/// Milliseconds since 1970 as a time in UTC. A date crate would cost every project build time.
fn rfc3339(time: i64) -> String {
    let (mut day, ms) = (time / 86_400_000, time % 86_400_000);
    let (mut year, mut month) = (1970, 0);
    loop {
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = [31, 28 + i64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < days {
            break;
        }
        (day, year, month) = (day - days, year + month / 11, (month + 1) % 12);
    }
    let (hour, minute, second) = (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
    let date = format!("{year}-{:02}-{:02}", month + 1, day + 1);
    format!("{date}T{hour:02}:{minute:02}:{second:02}.{:03}Z", ms % 1000)
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_those_of_the_calendar() {
        for (time, text) in [
            (0, "1970-01-01T00:00:00.000Z"),
            (951_868_799_999, "2000-02-29T23:59:59.999Z"),
            (1_798_761_599_001, "2026-12-31T23:59:59.001Z"),
            (4_107_542_400_000, "2100-03-01T00:00:00.000Z"),
        ] {
            assert_eq!(super::rfc3339(time), text);
        }
    }
}
