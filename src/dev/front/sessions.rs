//! What a 2025 client has told a server and will not tell the next: its log level and its
//! subscriptions. The front repeats them, with the credentials of the client's own next request.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::to_bytes;
use axum::http::{HeaderValue, Method};
use serde_json::json;

use super::message::Call;
use crate::dev::upstream::Upstream;

/// Clients seldom say that they are leaving, so the session used longest ago makes room.
const SESSIONS: usize = 256;
const SUBSCRIPTIONS: usize = 1024;

type Entry = Arc<tokio::sync::Mutex<Session>>;

#[derive(Default)]
pub struct Sessions(Mutex<VecDeque<(HeaderValue, Entry)>>);

#[derive(Default)]
struct Session {
    /// The server that knows all of this.
    generation: u64,
    level: Option<String>,
    uris: BTreeSet<String>,
}

impl Sessions {
    /// Notes a request that the server of `generation` accepted.
    pub async fn record(&self, call: &Call, generation: u64) {
        let param = |name: &str| call.message["params"][name].as_str().map(str::to_owned);
        let method = call.rpc_method();
        let lasting = ["logging/setLevel", "resources/subscribe", "resources/unsubscribe"];
        if !lasting.contains(&method) && call.method != Method::DELETE {
            return;
        }
        let Some(entry) = self.entry(call, true) else {
            return;
        };
        let mut session = entry.lock().await;
        session.generation = generation;
        match method {
            "logging/setLevel" => session.level = param("level"),
            "resources/subscribe" if session.uris.len() >= SUBSCRIPTIONS => {}
            "resources/subscribe" => session.uris.extend(param("uri")),
            "resources/unsubscribe" => drop(param("uri").map(|uri| session.uris.remove(&uri))),
            _ => *session = Session::default(),
        }
    }

    /// Tells `server` what it has not heard from this call's client.
    pub async fn restore(&self, call: &Call, server: &Upstream) {
        let Some(entry) = self.entry(call, false) else {
            return;
        };
        let mut session = entry.lock().await;
        if session.generation >= server.generation {
            return;
        }
        let own = |method, params| Call::own(call.headers.clone(), method, params);
        let level =
            (session.level.iter()).map(|level| own("logging/setLevel", json!({ "level": level })));
        let uris =
            (session.uris.iter()).map(|uri| own("resources/subscribe", json!({ "uri": uri })));
        for call in level.chain(uris).collect::<Vec<_>>() {
            match server.send(call.request()).await {
                Ok(response) if response.status().is_success() => {
                    let _ = to_bytes(response.into_body(), usize::MAX).await;
                }
                _ => return,
            }
        }
        session.generation = server.generation;
    }

    pub async fn subscriptions(&self, call: &Call) -> Vec<String> {
        match self.entry(call, false) {
            Some(entry) => entry.lock().await.uris.iter().cloned().collect(),
            None => Vec::new(),
        }
    }

    fn entry(&self, call: &Call, create: bool) -> Option<Entry> {
        let id = call.session()?;
        let mut sessions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = sessions.iter().position(|(known, _)| known == id);
        let known = known.and_then(|index| sessions.remove(index));
        let (id, entry) = known.or_else(|| create.then(|| (id.clone(), Entry::default())))?;
        sessions.truncate(SESSIONS - 1);
        sessions.push_front((id, Arc::clone(&entry)));
        Some(entry)
    }
}
