//! What is known of the editor, and what has happened lately.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

const MAX_EVENTS: usize = 30;
/// In bytes. A message may quote the editor, which may say a great deal.
const MAX_MESSAGE: usize = 500;

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub state: State,
    /// When the state began.
    pub since: String,
    /// Where the editor is expected to listen.
    pub address: String,
    /// Where the bridge listens for the editor's pushes.
    pub push_address: String,
    /// The name of the MCP client, as the editor was last told it.
    pub client: Option<String>,
    /// Only an editor that pushes tells this.
    pub project: Option<Project>,
    /// Where an editor that saves its compilations' results has its project.
    #[serde(skip)]
    pub project_root: Option<PathBuf>,
    /// Of the last ping.
    pub round_trip_ms: Option<f64>,
    /// The request that the editor has yet to answer.
    pub running: Option<String>,
    /// The editor's tools when it was last reached.
    pub tools: Vec<ToolStatus>,
    /// Newest first.
    pub events: VecDeque<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// No editor has answered yet.
    Searching,
    Connected,
    /// The editor announced a domain reload. Calls wait.
    Reloading,
    /// The connection went wrong, or closed for what may be a reload. Calls wait.
    Reconnecting,
    /// The user stopped the editor's server, or it went without a word. Calls fail.
    Disconnected,
    /// The editor announced that it was quitting, as released ones also do when stopped. Calls fail.
    ShutDown,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub unity_version: String,
    pub path: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ToolStatus {
    pub name: String,
    /// By the editor's security settings.
    pub blocked: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Counts from 1.
    pub number: u64,
    pub at: String,
    pub level: Level,
    /// `call`, `tools`, `connection`, or the name of a change of state, such as `DOMAIN_RELOAD`.
    pub operation: &'static str,
    pub message: String,
    /// The id that a call has in the log.
    pub correlation_id: Option<String>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warning,
}

impl State {
    /// Whether waiting for the editor is of no use.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::Searching | Self::Disconnected | Self::ShutDown)
    }
}

impl Status {
    pub fn summary(&self) -> String {
        match (self.state, &self.running) {
            (State::Searching, _) => format!("No Unity Editor has answered at {}.", self.address),
            (State::Connected, Some(method)) => format!("The editor is busy with {method}."),
            (State::Connected, None) => "The editor is connected.".into(),
            (State::Reloading, _) => "The editor is reloading its scripts.".into(),
            (State::Reconnecting, _) => "The bridge is reconnecting to the editor.".into(),
            (State::Disconnected, _) => "The editor has disconnected.".into(),
            (State::ShutDown, _) => "The editor has quit, or its server was stopped.".into(),
        }
    }

    /// What the user must do, if anything.
    pub fn advice(&self) -> Option<&'static str> {
        match self.state {
            State::Searching => Some(
                "In Unity, open Window > uLoopMCP and start the server. \
                 Its port must be the one in UNITY_TCP_PORT.",
            ),
            State::Disconnected => {
                Some("In Unity, open Window > uLoopMCP and start the server again.")
            }
            State::ShutDown => Some(
                "Start Unity again if it has quit. If it is still open, \
                 open Window > uLoopMCP and start the server again.",
            ),
            State::Connected | State::Reloading | State::Reconnecting => None,
        }
    }

    pub(super) fn explanation(&self) -> String {
        match self.advice() {
            Some(advice) => format!("{} The user must act: {advice}", self.summary()),
            None => self.summary(),
        }
    }
}

/// The shared [`Status`]. Each event goes to the log too.
#[derive(Clone)]
pub(super) struct Recorder(watch::Sender<Status>);

impl Recorder {
    pub fn new(address: SocketAddr, push_address: SocketAddr) -> Self {
        Self(watch::Sender::new(Status {
            state: State::Searching,
            since: now(),
            address: address.to_string(),
            push_address: push_address.to_string(),
            client: None,
            project: None,
            project_root: None,
            round_trip_ms: None,
            running: None,
            tools: Vec::new(),
            events: VecDeque::new(),
        }))
    }

    pub fn read(&self) -> watch::Ref<'_, Status> {
        self.0.borrow()
    }

    pub fn state(&self) -> State {
        self.read().state
    }

    pub async fn until(&self, wanted: impl Fn(State) -> bool) {
        let mut changes = self.0.subscribe();
        // It fails only once every sender has gone, and this is one.
        let _ = changes.wait_for(|status| wanted(status.state)).await;
    }

    pub fn update(&self, change: impl FnOnce(&mut Status)) {
        self.0.send_modify(change);
    }

    /// Changes the state, and records that under the editor's own name for it.
    pub fn enter(&self, state: State) {
        let (level, operation) = match (self.state(), state) {
            (before, _) if before == state => return,
            (State::Reloading, State::Connected) => (Level::Info, "DOMAIN_RELOAD_RECOVERED"),
            (_, State::Connected) => (Level::Info, "CONNECTION_ESTABLISHED"),
            (_, State::Reloading) => (Level::Info, "DOMAIN_RELOAD"),
            (_, State::Disconnected) => (Level::Warning, "USER_DISCONNECT"),
            (_, State::ShutDown) => (Level::Warning, "UNITY_SHUTDOWN"),
            (_, State::Searching | State::Reconnecting) => (Level::Info, "connection"),
        };
        self.update(|status| (status.state, status.since) = (state, now()));
        let summary = self.read().summary();
        self.record(level, operation, summary);
    }

    /// Leaves out a repeat of the last event, as each poll of a faulty editor would make.
    pub fn record(&self, level: Level, operation: &'static str, message: String) {
        let message = shorten(message);
        let is_repeat = |last: &Event| last.message == message;
        if !self.read().events.front().is_some_and(is_repeat) {
            self.push(level, operation, None, message);
        }
    }

    pub fn record_call(&self, level: Level, id: &str, message: String) {
        self.push(level, "call", Some(id), shorten(message));
    }

    fn push(&self, level: Level, operation: &'static str, id: Option<&str>, message: String) {
        match level {
            Level::Info => tracing::info!(operation, correlation_id = id, "{message}"),
            Level::Warning => tracing::warn!(operation, correlation_id = id, "{message}"),
        }
        self.update(|Status { events, .. }| {
            events.push_front(Event {
                number: events.front().map_or(1, |last| last.number + 1),
                at: now(),
                level,
                operation,
                message,
                correlation_id: id.map(str::to_owned),
            });
            events.truncate(MAX_EVENTS);
        });
    }
}

fn shorten(message: String) -> String {
    if message.len() <= MAX_MESSAGE {
        return message;
    }
    format!("{}…", &message[..message.floor_char_boundary(MAX_MESSAGE)])
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
