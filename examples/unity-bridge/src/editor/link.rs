//! The task that finds the editor, talks to it, and finds it again.
//!
//! The editor serves a connection strictly in order, so the link has one request out at a time. A
//! reload can then lose only that one, and no ping ever waits behind a slow call.

use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::compile::WAIT_FOR_RELOAD;
use super::connection::{Connection, Message, Request};
use super::error::{Broken, CallError};
use super::push::Pushes;
use super::signal::Signal;
use super::status::{Level, Recorder, State, ToolStatus};
use super::{Call, Editor, Outcome};
use crate::catalog::{Catalog, EditorTool};
use crate::settings::Settings;

/// A push travels on another socket, so it can arrive just after the close that it announces.
const LATE_PUSH: Duration = Duration::from_millis(500);

type Publish = Box<dyn Fn(&[EditorTool]) + Send>;

pub struct Link {
    settings: Settings,
    status: Recorder,
    client: watch::Receiver<String>,
    calls: mpsc::Receiver<Call>,
    pushes: Pushes,
    publish: Publish,
    catalog: Catalog,
    /// When to look at the editor next. Unset during a look, so that a signal can ask for another.
    next_check: Option<Instant>,
    /// Whether the editor has announced a loss since the last check began.
    leaving: bool,
    requests: u64,
}

impl Link {
    pub(super) fn new(
        editor: &Editor,
        calls: mpsc::Receiver<Call>,
        pushes: Pushes,
        publish: Publish,
    ) -> Self {
        Self {
            settings: editor.settings.clone(),
            status: editor.status.clone(),
            client: editor.client.subscribe(),
            calls,
            pushes,
            publish,
            catalog: Catalog::default(),
            next_check: None,
            leaving: false,
            requests: 0,
        }
    }

    /// Polls in every state: whatever the editor has announced, only an answer shows that it is there.
    pub async fn run(mut self) -> Infallible {
        let message = format!("Looking for the editor at {}.", self.settings.address);
        self.status.record(Level::Info, "connection", message);
        let mut last_seen = Instant::now();
        loop {
            if let Ok(mut connection) = Connection::open(self.settings.address).await {
                if let Err(broken) = self.greet(&mut connection).await {
                    self.note(&broken);
                } else {
                    self.serve(connection).await;
                    last_seen = Instant::now();
                }
            }
            // An editor can crash in a reload, and calls must not go on waiting for it.
            let patience = match self.status.state() {
                State::Reconnecting => self.settings.grace.min(self.settings.timeout),
                _ => self.settings.timeout,
            };
            if !self.status.state().needs_a_person() && last_seen.elapsed() > patience {
                self.status.enter(State::Disconnected);
            }
            self.pause_until(Instant::now() + self.settings.poll).await;
        }
    }

    async fn greet(&mut self, connection: &mut Connection) -> Result<(), Broken> {
        self.introduce(connection).await?;
        self.check(connection).await
    }

    /// Relays calls until the connection ends, and leaves the state that says why it did.
    async fn serve(&mut self, mut connection: Connection) {
        let mut unanswered = None;
        let Err(broken) = self.converse(&mut connection, &mut unanswered).await;
        drop(connection);

        self.note(&broken);
        // Without a push connection, a reload closes the connection just as a user's stop does.
        let closed = matches!(broken, Broken::Closed) && self.pushes.was_open();
        let deadline = Instant::now() + LATE_PUSH;
        while closed && self.status.state() == State::Connected && Instant::now() < deadline {
            self.pause_until(deadline).await;
        }
        match self.status.state() {
            State::Connected if closed => self.status.enter(State::Disconnected),
            State::Connected => self.status.enter(State::Reconnecting),
            _announced => {}
        }
        if let Some(caller) = unanswered {
            let cause = match broken {
                Broken::Closed => self.status.read().explanation(),
                other => other.to_string(),
            };
            let _ = caller.send(Err(CallError::Lost(cause)));
        }
    }

    /// Ends with the caller in `unanswered`, if a call was out.
    async fn converse(
        &mut self,
        connection: &mut Connection,
        unanswered: &mut Option<oneshot::Sender<Outcome>>,
    ) -> Result<Infallible, Broken> {
        loop {
            let ready = self.status.state() == State::Connected;
            let in_a_while = Instant::now() + self.settings.heartbeat;
            let next_check = *self.next_check.get_or_insert(in_a_while);
            tokio::select! {
                biased;
                signal = self.pushes.receive() => self.hear(signal),
                message = connection.receive() => {
                    if let Message::Signal(signal) = message? {
                        self.hear(signal);
                    }
                }
                Ok(()) = self.client.changed(), if ready => self.introduce(connection).await?,
                () = sleep_until(next_check) => self.check(connection).await?,
                Some(Call { request, turn }) = self.calls.recv(), if ready => {
                    let (caller, outcome) = oneshot::channel();
                    if turn.send(outcome).is_err() {
                        continue; // It was cancelled, or gave up, while it waited.
                    }
                    match self.relay(connection, &request).await {
                        Ok(outcome) => _ = caller.send(outcome),
                        Err(broken) => {
                            *unanswered = Some(caller);
                            return Err(broken);
                        }
                    }
                }
            }
        }
    }

    async fn relay(&mut self, to: &mut Connection, request: &Request) -> Result<Outcome, Broken> {
        // The list may have changed while the call waited.
        let is_listed = |tool: &EditorTool| tool.method == request.method;
        if !self.catalog.tools.iter().any(is_listed) {
            let reason = "The editor no longer has this tool.";
            return Ok(Err(CallError::NotSent(reason.into())));
        }
        self.exchange(to, request).await
    }

    /// Tells the editor who is attached, and where to push.
    async fn introduce(&mut self, to: &mut Connection) -> Result<(), Broken> {
        let name = self.client.borrow_and_update().clone();
        let endpoint = self.pushes.address().to_string();
        let params = json!({ "ClientName": name, "PushNotificationEndpoint": endpoint });
        if self.ask(to, "set-client-name", params).await?.is_some() {
            self.status.update(|status| status.client = Some(name));
        }
        Ok(())
    }

    /// Pings the editor and reads its tools. Editors do not announce every change to those.
    async fn check(&mut self, to: &mut Connection) -> Result<(), Broken> {
        (self.next_check, self.leaving) = (None, false);
        let started = Instant::now();
        self.ask(to, "ping", json!({ "Message": "bridge" })).await?;
        let round_trip = (started.elapsed().as_secs_f64() * 1e4).round() / 10.0;
        self.status
            .update(|status| status.round_trip_ms = Some(round_trip));

        let params = json!({ "IncludeDevelopmentOnly": self.settings.development_tools });
        if let Some(reply) = self.ask(to, "get-tool-details", params).await? {
            match Catalog::read(&reply, self.settings.development_tools) {
                Some(catalog) if catalog == self.catalog => {}
                Some(catalog) => self.adopt(catalog),
                None => self.warn("tools", "The editor's list of tools is unreadable.".into()),
            }
        }
        if self.status.state() != State::Connected {
            self.locate_project(to).await?;
        }
        if !self.leaving {
            self.status.enter(State::Connected);
        }
        Ok(())
    }

    /// Asked ahead, since the reply to `compile` that would tell it may be lost in the reload.
    async fn locate_project(&mut self, to: &mut Connection) -> Result<(), Broken> {
        if self
            .catalog
            .tools
            .iter()
            .any(|it| it.has_parameter(WAIT_FOR_RELOAD))
        {
            let reply = self
                .ask(to, "get-version", json!({}))
                .await?
                .unwrap_or_default();
            let assets = reply["DataPath"].as_str().map(Path::new);
            let root = assets.and_then(Path::parent).map(Path::to_owned);
            self.status.update(|status| status.project_root = root);
        }
        Ok(())
    }

    fn adopt(&mut self, catalog: Catalog) {
        (self.publish)(&catalog.tools);
        let tools = catalog.tools.iter().map(|tool| ToolStatus {
            name: tool.name.clone(),
            blocked: tool.is_blocked(),
        });
        self.status.update(|status| status.tools = tools.collect());
        let blocked = catalog.tools.iter().filter(|tool| tool.is_blocked());
        let (all, blocked) = (catalog.tools.len(), blocked.count());
        let message = format!("The editor's tools: {all} listed, {blocked} blocked.");
        self.status.record(Level::Info, "tools", message);
        for reason in &catalog.skipped {
            self.warn("tools", format!("Left out the tool {reason}."));
        }
        self.catalog = catalog;
    }

    /// Makes a request of the bridge's own. If the editor refuses it, that is recorded.
    async fn ask(
        &mut self,
        to: &mut Connection,
        method: &str,
        params: Value,
    ) -> Result<Option<Value>, Broken> {
        self.requests += 1;
        let request = Request::new(&format!("bridge-{}", self.requests), method, params);
        let outcome = self.exchange(to, &request).await?;
        let refused = |error| self.warn("connection", format!("{method}: {error}"));
        Ok(outcome.map_err(refused).ok())
    }

    /// Sends a request and waits for its reply, hearing signals meanwhile.
    async fn exchange(
        &mut self,
        to: &mut Connection,
        request: &Request,
    ) -> Result<Outcome, Broken> {
        let method = request.method.clone();
        let (limit, variable) = match super::is_long(&method) {
            true => (self.settings.long_timeout, "UNITY_LONG_TIMEOUT_SECONDS"),
            false => (self.settings.timeout, "UNITY_TIMEOUT_SECONDS"),
        };
        tracing::debug!(operation = "send", correlation_id = request.id, "{method}");
        self.status.update(|status| status.running = Some(method));
        let reply = timeout(limit, async {
            to.send(request).await;
            loop {
                tokio::select! {
                    biased;
                    signal = self.pushes.receive() => self.hear(signal),
                    message = to.receive() => match message? {
                        Message::Signal(signal) => self.hear(signal),
                        Message::Reply { id, outcome } if id == request.id || id.is_null() => {
                            return Ok(outcome);
                        }
                        Message::Reply { .. } => {}
                    },
                }
            }
        });
        let reply = reply.await.unwrap_or(Err(Broken::Silent(limit, variable)));
        self.status.update(|status| status.running = None);
        reply
    }

    /// Ends early if the editor pushes something.
    async fn pause_until(&mut self, deadline: Instant) {
        if let Ok(signal) = timeout_at(deadline, self.pushes.receive()).await {
            self.hear(signal);
        }
    }

    fn hear(&mut self, signal: Signal) {
        tracing::debug!(operation = "signal", "{signal:?}");
        match signal {
            Signal::Ready(project) => {
                self.status.update(|status| status.project = project);
                self.next_check = Some(Instant::now());
            }
            Signal::ToolsChanged if self.leaving => {}
            Signal::ToolsChanged => self.next_check = Some(Instant::now()),
            // The connection stays open, for a last reply. If the editor is still answering at the
            // next heartbeat, it has changed its mind.
            Signal::Leaving(state) => {
                (self.next_check, self.leaving) = (None, true);
                self.status.enter(state);
            }
        }
    }

    fn note(&self, broken: &Broken) {
        if !matches!(broken, Broken::Closed) {
            self.warn("connection", broken.to_string());
        }
    }

    fn warn(&self, operation: &'static str, message: String) {
        self.status.record(Level::Warning, operation, message);
    }
}
