//! Streams of notifications that last through restarts: a 2025 client's GET, and `subscriptions/listen`.
//!
//! Clients do not open such a stream again once it has ended. So the front keeps the client's end,
//! repeats the request to each new server, and then tells the client that everything has changed.
//! Each server judges the caller's credentials afresh, and its refusal ends the stream.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::Method;
use serde_json::{Value, json};
use tokio::sync::{broadcast, mpsc};
use tokio::time::{Instant, interval_at, sleep};

use super::Front;
use super::message::{Call, Events, event_of, is_stream, message_in};
use crate::dev::slot::Slot;
use crate::dev::state::Announcement;

const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// A server that ends a stream and is still there after this long meant to end it.
const EXITING: Duration = Duration::from_secs(3);
/// Each list, and the key with which a listener subscribes to it.
const LISTS: [(&str, &str); 3] = [
    ("tools", "toolsListChanged"),
    ("resources", "resourcesListChanged"),
    ("prompts", "promptsListChanged"),
];

struct Stream {
    front: Arc<Front>,
    call: Call,
    client: mpsc::Sender<String>,
    events: Option<Events>,
    /// Of the server that `events` comes from.
    generation: Option<u64>,
    /// The subscriptions that the first server acknowledged.
    filter: Option<Value>,
    /// The response with which a server closed a listener's stream.
    closing_response: Option<Value>,
    ending: Slot<()>,
}

pub fn hold(front: Arc<Front>, call: Call, body: Body, generation: u64) -> Body {
    let (client, events) = mpsc::channel(16);
    let stream = Stream {
        front,
        call,
        client,
        events: Some(Events::new(body)),
        generation: Some(generation),
        filter: None,
        closing_response: None,
        ending: Slot::empty(),
    };
    tokio::spawn(stream.run());
    Body::from_stream(futures::stream::unfold(events, |mut events| async {
        Some((Ok::<_, Infallible>(events.recv().await?), events))
    }))
}

impl Stream {
    /// Each step gives `None` when the stream is over.
    async fn run(mut self) -> Option<()> {
        let mut state = self.front.shared.state.subscribe();
        let mut announcements = self.front.shared.announcements.subscribe();
        let mut keep_alive = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
        state.mark_changed();
        // Some clients see no headers until a byte of the body has come.
        self.client.send(":\n\n".into()).await.ok()?;
        loop {
            let event = async {
                match &mut self.events {
                    Some(events) => events.next().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                biased;
                () = self.client.closed() => return None,
                event = event => self.relay(event).await?,
                changed = state.changed() => {
                    changed.ok()?;
                    self.follow().await?;
                }
                () = next_views(&mut announcements) => self.announce(true).await?,
                () = self.ending.done() => return self.send(&self.closing_response.clone()?).await,
                _ = keep_alive.tick() => self.client.send(":\n\n".into()).await.ok()?,
            }
        }
    }

    async fn relay(&mut self, event: Result<Option<String>, axum::Error>) -> Option<()> {
        let Ok(Some(event)) = event else {
            self.events = None;
            self.ending = Slot::of(sleep(EXITING));
            return Some(());
        };
        let Some(message) = message_in(&event) else {
            return Some(());
        };
        if message["method"] == "notifications/subscriptions/acknowledged" {
            if self.filter.is_some() {
                return Some(());
            }
            self.filter = Some(message["params"]["notifications"].clone());
        } else if self.filter.is_some() && self.call.is_answered_by(&message) {
            self.closing_response = Some(message);
            return Some(());
        }
        self.send(&message).await
    }

    /// Moves to the current server, if that is another one.
    async fn follow(&mut self) -> Option<()> {
        let server = self.front.shared.state.borrow().server.clone();
        let generation = server.as_ref().map(|server| server.generation);
        if generation == self.generation {
            return Some(());
        }
        (self.generation, self.events) = (generation, None);
        (self.closing_response, self.ending) = (None, Slot::empty());
        let Some(server) = server else {
            return Some(());
        };
        self.front.sessions.restore(&self.call, &server).await;
        match server.send(self.call.request()).await {
            Ok(response) if is_stream(&response) => {
                self.events = Some(Events::new(response.into_body()));
                self.announce(false).await
            }
            Ok(_refusal) => None,
            // It has crashed already; the next one is waited for.
            Err(_) => Some(()),
        }
    }

    /// Says that the lists and the subscribed resources changed, or with `views_only`, that views did.
    async fn announce(&mut self, views_only: bool) -> Option<()> {
        let (filter, params) = if self.call.method == Method::GET {
            let mut filter: Value = LISTS.iter().map(|(_, key)| (*key, true)).collect();
            filter["resourceSubscriptions"] =
                self.front.sessions.subscriptions(&self.call).await.into();
            (filter, json!({}))
        } else {
            let tag = json!({ "io.modelcontextprotocol/subscriptionId": self.call.message["id"] });
            (self.filter.clone().unwrap_or_default(), json!({ "_meta": tag }))
        };
        let notification = |name: &str, params: &Value| json!({ "jsonrpc": "2.0", "method": format!("notifications/{name}"), "params": params });
        for (list, key) in LISTS {
            // A tool's listing names its view's URI, which may hold a hash of the HTML.
            if filter[key] == true && !(views_only && list == "prompts") {
                self.send(&notification(&format!("{list}/list_changed"), &params)).await?;
            }
        }
        for uri in filter["resourceSubscriptions"].as_array().into_iter().flatten() {
            if !views_only || uri.as_str().is_some_and(|uri| uri.starts_with("ui://")) {
                let mut params = params.clone();
                params["uri"] = uri.clone();
                self.send(&notification("resources/updated", &params)).await?;
            }
        }
        Some(())
    }

    async fn send(&mut self, message: &Value) -> Option<()> {
        self.client.send(event_of(message)).await.ok()
    }
}

async fn next_views(announcements: &mut broadcast::Receiver<Announcement>) {
    while let Ok(Announcement::Files | Announcement::Sources) = announcements.recv().await {}
}
