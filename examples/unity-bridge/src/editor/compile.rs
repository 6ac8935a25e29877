//! `compile` with `WaitForDomainReload`, where the waiting is the bridge's job.
//!
//! The reload may cut the reply off, so the editor also saves the result in the project, under the
//! request's `RequestId`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{CallError, Editor, Outcome, State};

pub const WAIT_FOR_RELOAD: &str = "WaitForDomainReload";

const POLL: Duration = Duration::from_millis(100);
/// An editor looks idle for a moment between the end of a compilation and the start of the reload.
const SETTLED: Duration = Duration::from_millis(500);
/// An editor that has been idle for this long will save no result.
const NO_RESULT: Duration = Duration::from_secs(5);
/// The editor keeps these files in the project while it is busy.
const LOCKS: [&str; 2] = ["Temp/compiling.lock", "Temp/domainreload.lock"];
const RESULTS: &str = "Temp/uLoopMCP/compile-results";

pub fn waits_for_reload(method: &str, params: &Value) -> bool {
    method == "compile" && params[WAIT_FOR_RELOAD] == true
}

impl Editor {
    /// Gives the compilation's result once the editor is ready for the next call.
    pub(super) async fn compile_and_wait(&self, id: &str, mut params: Value) -> Outcome {
        // Never the caller's own: an earlier result may be saved under that.
        let request_id = format!("bridge_{}", jiff::Timestamp::now().as_nanosecond());
        params["RequestId"] = request_id.as_str().into();
        let mut outcome = self.submit(id, "compile", params).await;
        let named_root = match &outcome {
            Ok(reply) => reply["ProjectRoot"]
                .as_str()
                .filter(|it| !it.is_empty())
                .map(PathBuf::from),
            Err(CallError::Lost(_)) => None,
            Err(_) => return outcome,
        };
        let root = named_root.or_else(|| self.status.read().project_root.clone());
        let root = root.unwrap_or_else(|| self.settings.project.clone());

        let started = Instant::now();
        let mut last_busy = started;
        while started.elapsed() < self.settings.timeout {
            if outcome.is_err()
                && let Some(result) = saved_result(&root, &request_id)
            {
                outcome = Ok(result);
            }
            let state = self.status.state();
            let is_locked = LOCKS.iter().any(|it| root.join(it).exists());
            if state != State::Connected || is_locked {
                last_busy = Instant::now();
            }
            let enough = if outcome.is_ok() { SETTLED } else { NO_RESULT };
            if state.needs_a_person() || last_busy.elapsed() >= enough {
                break;
            }
            sleep(POLL).await;
        }
        outcome
    }
}

/// `None` also while the file is half written.
fn saved_result(root: &Path, request_id: &str) -> Option<Value> {
    let text =
        std::fs::read_to_string(root.join(RESULTS).join(format!("{request_id}.json"))).ok()?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}
