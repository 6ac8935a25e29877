//! The Unity Editor, as handlers see it. Nothing in this module knows of MCP.
//!
//! One task, the [`Link`], owns the sockets. Handlers hold an [`Editor`], through which they queue
//! calls and read the [`Status`].

mod compile;
mod connection;
mod error;
mod frame;
mod link;
mod push;
mod signal;
mod status;

use std::io;
use std::sync::OnceLock;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout, timeout_at};

use connection::Request;
pub use error::CallError;
pub use link::Link;
use push::Pushes;
use status::{Level, Recorder};
pub use status::{State, Status};

use crate::catalog::EditorTool;
use crate::settings::Settings;

/// Whether the editor's tool `method` may take many minutes.
pub fn is_long(method: &str) -> bool {
    matches!(method, "compile" | "run-tests")
}

/// Further calls wait, in order, to get into the queue.
const QUEUE: usize = 64;
/// How many characters of a client's name the editor is told.
const MAX_CLIENT_NAME: usize = 100;

type Outcome = Result<Value, CallError>;

pub struct Editor {
    settings: Settings,
    status: Recorder,
    calls: mpsc::Sender<Call>,
    client: watch::Sender<String>,
    list_deadline: OnceLock<Instant>,
}

/// A call that has not been sent.
struct Call {
    request: Request,
    /// The link sends the request only if the caller takes this, and the caller says "not sent" only
    /// after closing it. So the two never disagree on whether the editor may have run the call.
    turn: oneshot::Sender<oneshot::Receiver<Outcome>>,
}

/// Makes both ends. Nothing is dialled until the link runs. `publish` gets each new list of tools.
pub async fn open(
    settings: Settings,
    publish: impl Fn(&[EditorTool]) + Send + 'static,
) -> io::Result<(Editor, Link)> {
    let pushes = Pushes::listen().await?;
    let (calls, queue) = mpsc::channel(QUEUE);
    let editor = Editor {
        status: Recorder::new(settings.address, pushes.address()),
        client: watch::Sender::new(settings.client_name.clone()),
        list_deadline: OnceLock::new(),
        settings,
        calls,
    };
    let link = Link::new(&editor, queue, pushes, Box::new(publish));
    Ok((editor, link))
}

impl Editor {
    pub fn status(&self) -> Status {
        self.status.read().clone()
    }

    /// Has the editor told, before the next call, which MCP client is attached.
    pub fn attach(&self, name: &str) {
        let name: String = name.chars().take(MAX_CLIENT_NAME).collect();
        self.client.send_if_modified(|known| {
            let changed = *known != name;
            *known = name;
            changed
        });
    }

    /// Waits for the editor's first list of tools. All who wait share the first one's deadline.
    pub async fn first_tools(&self) {
        let from_now = || Instant::now() + self.settings.list_wait;
        let deadline = *self.list_deadline.get_or_init(from_now);
        let found = self.status.until(|state| state != State::Searching);
        let _ = timeout_at(deadline, found).await;
    }

    /// Runs a tool, at most once. `id` names the call in the log, in the events and to the editor.
    pub async fn call(&self, id: &str, method: &str, params: Value) -> Outcome {
        tracing::info!(operation = "call", correlation_id = id, "{method} started");
        let mut ending = Ending {
            status: &self.status,
            id,
            level: Level::Warning,
            message: format!("{method} was cancelled."),
        };
        let started = Instant::now();
        let outcome = match compile::waits_for_reload(method, &params) {
            true => self.compile_and_wait(id, params).await,
            false => self.submit(id, method, params).await,
        };
        let elapsed = started.elapsed().as_millis();
        (ending.level, ending.message) = match &outcome {
            Ok(_) => (Level::Info, format!("{method} answered in {elapsed} ms.")),
            Err(error) => (Level::Warning, format!("{method}: {error}")),
        };
        outcome
    }

    async fn submit(&self, id: &str, method: &str, params: Value) -> Outcome {
        let request = Request::new(id, method, params);
        if request.size() > frame::MAX_BODY {
            return Err(CallError::TooLarge(request.size()));
        }

        let (turn, mut my_turn) = oneshot::channel();
        let queued = async {
            self.calls.send(Call { request, turn }).await.ok()?;
            (&mut my_turn).await.ok()
        };
        let hopeless = self.status.until(State::needs_a_person);
        let taken = tokio::select! {
            biased;
            _ = timeout(self.settings.timeout, hopeless) => None,
            taken = queued => taken,
        };
        my_turn.close();
        let Some(outcome) = taken.or_else(|| my_turn.try_recv().ok()) else {
            return Err(CallError::NotSent(self.status.read().explanation()));
        };
        let stopped = |_| CallError::Lost("The bridge is stopping.".into());
        outcome.await.map_err(stopped)?
    }
}

/// Records how a call ended. A cancelled handler is simply dropped, so this does it on drop.
struct Ending<'a> {
    status: &'a Recorder,
    id: &'a str,
    level: Level,
    message: String,
}

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        let message = std::mem::take(&mut self.message);
        self.status.record_call(self.level, self.id, message);
    }
}
