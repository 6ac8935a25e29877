//! A 2025 client's session, across the replicas that share a PostgreSQL.
//!
//! Each request may reach another replica. One that concerns what is held elsewhere is published before
//! it is answered, so the client's next request finds it in force. The log level and the subscriptions
//! are stored too, for a replica that starts later or has missed messages.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Response;
use futures::{Stream, StreamExt};
use rmcp::model::RequestId;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::refusal::refuse_with;
use super::sessions::{RequestKey, SessionKey};
use super::{Endpoint, Exchange};
use crate::budget::Account;
use crate::define::normalize_uri;
use crate::engine::{Answered, Subscriptions};
use crate::store::{self, Message, Record, Store, StoreError};
use crate::{Error, LogLevel, lock};

const TOPIC: &str = "session";
const LEVELS: &str = "session/level/";
const SUBSCRIPTIONS: &str = "session/subscriptions/";
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// What happened in a session. Stored notices outlast releases: give every new field a default.
#[derive(Serialize, Deserialize)]
struct Notice {
    session: String,
    subject: Option<String>,
    event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Answered(RequestId, Result<Value, String>),
    Cancelled(RequestId),
    /// With the address of an anonymous caller, whose share of the sessions it takes on each replica.
    SetLevel(Option<LogLevel>, Option<IpAddr>),
    Subscribed(Subscription),
    Unsubscribed(String),
    OpenedStream,
    StillListening,
    Ended,
}

/// Middleware has allowed it, on the replica that got the request.
#[derive(Clone, Serialize, Deserialize)]
struct Subscription {
    uri: String,
    allowed_by: Option<String>,
}

/// A session's subscriptions, by their normalized URIs.
type Stored = BTreeMap<String, Subscription>;

/// Applies the other replicas' notices here, until the server closes.
pub(super) fn listen(endpoint: &Arc<Endpoint>) {
    let Some(store) = endpoint.bus() else { return };
    let weak = Arc::downgrade(endpoint);
    store.listen(&endpoint.engine.shared.closing, move |message| match message {
        Message::Published { topic, body } if topic == TOPIC => {
            if let (Some(endpoint), Ok(notice)) = (weak.upgrade(), serde_json::from_value(body)) {
                endpoint.apply(notice);
            }
        }
        Message::Published { .. } => {}
        Message::Gap => drop(tokio::spawn(catch_up(weak.clone()))),
    });
    tokio::spawn(catch_up(Arc::downgrade(endpoint)));
}

/// A call must not wait for the store, so every replica keeps every session's log level in memory.
async fn catch_up(endpoint: Weak<Endpoint>) {
    let Some(endpoint) = endpoint.upgrade() else { return };
    endpoint.sessions.streams.wake(|_| true);
    let limit = endpoint.engine.options.max_sessions;
    // If the store is down, a gap follows when it is back.
    let levels = endpoint.engine.shared.store.latest(LEVELS, limit).await.unwrap_or_default();
    levels.into_iter().rev().for_each(|notice| endpoint.apply(notice));
}

/// Passes on an answer to a question that this replica did not ask.
pub(super) async fn forward_answer(
    endpoint: &Endpoint,
    key: &RequestKey,
    answer: &Result<Value, String>,
) -> Result<(), Box<Response>> {
    if endpoint.bus().is_none() || endpoint.sessions.has_asked(key) {
        return Ok(());
    }
    let event = Event::Answered(key.1.clone(), answer.clone());
    endpoint.publish(&key.0, event).await.map_err(unavailable)
}

/// Passes on the cancellation of a call that this replica does not run.
pub(super) async fn forward_cancellation(
    endpoint: &Endpoint,
    session: &SessionKey,
    id: &RequestId,
) -> Result<(), Box<Response>> {
    if endpoint.sessions.is_running(session, id) {
        return Ok(());
    }
    endpoint.publish(session, Event::Cancelled(id.clone())).await.map_err(unavailable)
}

pub(super) async fn end(endpoint: &Endpoint, session: &SessionKey) -> Result<(), Box<Response>> {
    let Some(store) = endpoint.bus() else { return Ok(()) };
    for kind in [LEVELS, SUBSCRIPTIONS] {
        store.take::<IgnoredAny>(&key(kind, session)).await.map_err(unavailable)?;
    }
    endpoint.publish(session, Event::Ended).await.map_err(unavailable)
}

/// Follows the session for as long as its stream is open. That is a task of its own, because a client
/// that stops reading must not suspend it while it holds a connection to the store.
pub(super) fn follow<S: Stream>(
    endpoint: &Arc<Endpoint>,
    session: &SessionKey,
    events: S,
) -> impl Stream<Item = S::Item> + use<S> {
    let closed = CancellationToken::new();
    if endpoint.bus().is_some() {
        tokio::spawn(
            closed
                .clone()
                .run_until_cancelled_owned(keep_current(endpoint.clone(), session.clone())),
        );
    }
    let guard = closed.drop_guard();
    events.inspect(move |_| _ = &guard)
}

/// Ends the stream before this one, loads the subscriptions that were made elsewhere, and keeps the
/// session from expiring.
async fn keep_current(endpoint: Arc<Endpoint>, session: SessionKey) {
    static NUMBER: AtomicU64 = AtomicU64::new(0);
    let _ = endpoint.publish(&session, Event::OpenedStream).await;
    let stream = (session.clone(), NUMBER.fetch_add(1, Ordering::Relaxed));
    loop {
        // A notice that comes during a load may be undone by it, so it causes another.
        let outdated = endpoint.sessions.streams.wait(stream.clone());
        if endpoint.load(&session).await.is_err() {
            let _ = timeout(RETRY_INTERVAL, outdated).await;
        } else if timeout(endpoint.ttl() / 3, outdated).await.is_err() {
            let _ = endpoint.publish(&session, Event::StillListening).await;
        }
    }
}

impl Exchange {
    /// Hosts set the level as they connect, so a store that is down must not make that fail.
    pub(in crate::serve) async fn share_log_level(&self) {
        let (endpoint, sender) = (&self.endpoint, &self.sender);
        let (Some(store), Some(session)) = (endpoint.bus(), &sender.session) else { return };
        let level = endpoint.sessions.find(session).and_then(|it| *lock(&it.log_level));
        let address = match sender.account {
            Account::Address(address) => Some(address),
            _ => None,
        };
        let notice = Notice::new(session, Event::SetLevel(level, address));
        let shared = async {
            store.put(&key(LEVELS, session), &notice, endpoint.ttl()).await?;
            store.send(TOPIC, json!(notice)).await
        };
        if let Err(error) = shared.await {
            tracing::warn!("a client's log level holds for this replica alone: {error}");
        }
    }

    /// Tells the other replicas whether the session now watches `uri`.
    pub(in crate::serve) async fn share_subscription(&self, uri: &str) -> Answered<()> {
        let (Some(_), Some(session)) = (self.endpoint.bus(), &self.sender.session) else {
            return Ok(());
        };
        let watched = &self.settings()?.subscriptions;
        let subscription = watched.allowed_by(uri);
        let subscription =
            subscription.map(|allowed_by| Subscription { uri: uri.into(), allowed_by });
        self.endpoint.save(session, uri, subscription).await.inspect_err(|_| watched.remove(uri))
    }
}

impl Endpoint {
    /// The store, if it carries messages between replicas.
    fn bus(&self) -> Option<&Store> {
        Some(&self.engine.shared.store).filter(|store| store.has_bus())
    }

    fn ttl(&self) -> Duration {
        self.engine.options.session_timeout
    }

    async fn publish(&self, session: &SessionKey, event: Event) -> Result<(), StoreError> {
        self.engine.shared.store.send(TOPIC, json!(Notice::new(session, event))).await
    }

    fn apply(&self, Notice { session, subject, event }: Notice) {
        let session = SessionKey { id: session.into(), subject: subject.map(Into::into) };
        let sessions = &self.sessions;
        match event {
            Event::Answered(id, answer) => sessions.answer((session, id), answer),
            Event::Cancelled(id) => sessions.cancel(&session, Some(&id)),
            Event::SetLevel(level, address) => {
                let account = Account::of(session.subject.as_deref(), address);
                if let Ok(settings) = sessions.find_or_add(&session, account) {
                    *lock(&settings.log_level) = level;
                }
            }
            Event::Subscribed(subscription) => {
                self.watch(&session, [subscription]);
                self.reload(&session);
            }
            Event::Unsubscribed(uri) => {
                sessions.find(&session).inspect(|it| it.subscriptions.remove(&uri));
                self.reload(&session);
            }
            Event::OpenedStream => drop(sessions.open_stream(&session)),
            Event::StillListening => _ = sessions.touch(&session),
            Event::Ended => sessions.end(session),
        }
    }

    /// Does nothing for a session that this replica does not know, and so has no stream for.
    fn watch(&self, session: &SessionKey, all: impl IntoIterator<Item = Subscription>) {
        let Some((settings, account)) = self.sessions.find_with_account(session) else { return };
        for Subscription { uri, allowed_by } in all {
            // The quota has logged its refusal, and no request is waiting to be told.
            let _ = settings.subscriptions.add(&uri, allowed_by, &self.engine, account);
        }
    }

    fn reload(&self, session: &SessionKey) {
        self.sessions.streams.wake(|(its_session, _)| its_session == session);
    }

    /// Stores and publishes the subscription to `uri`, or its end.
    async fn save(
        &self,
        session: &SessionKey,
        uri: &str,
        new: Option<Subscription>,
    ) -> Answered<()> {
        let (store, key) = (&self.engine.shared.store, key(SUBSCRIPTIONS, session));
        let failed = |error| Error::store(error).into_protocol(None);
        loop {
            let record = store.get::<Stored>(&key).await.map_err(failed)?;
            let version = record.as_ref().map(|it| it.version);
            let mut all = record.map(|it| it.value).unwrap_or_default();
            match new.clone() {
                Some(new) => all.insert(normalize_uri(uri), new),
                None => all.remove(&normalize_uri(uri)),
            };
            Subscriptions::check_count(all.len())?;
            if store.swap(&key, version, &all, self.ttl()).await.map_err(failed)?.is_some() {
                break;
            }
        }
        self.reload(session);
        let event = new.map_or_else(|| Event::Unsubscribed(uri.into()), Event::Subscribed);
        self.publish(session, event).await.map_err(failed)
    }

    async fn load(&self, session: &SessionKey) -> Result<(), StoreError> {
        // After an outage every stream loads at once, and tasks need their connections too.
        static LOADING: Semaphore = Semaphore::const_new(2);
        let _turn = LOADING.acquire().await;
        if let Some(all) = self.renew::<Stored>(&key(SUBSCRIPTIONS, session)).await? {
            let settings = self.sessions.find(session);
            settings.inspect(|it| it.subscriptions.retain(|uri| all.contains_key(uri)));
            self.watch(session, all.into_values());
        }
        self.renew::<Value>(&key(LEVELS, session)).await.map(drop)
    }

    /// Reads a record, and starts its time to live again.
    async fn renew<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<Option<T>, StoreError> {
        let store = &self.engine.shared.store;
        let Some(Record { value, version }) = store.get(key).await? else { return Ok(None) };
        store.swap(key, Some(version), &value, self.ttl()).await?;
        Ok(Some(value))
    }
}

impl Notice {
    fn new(session: &SessionKey, event: Event) -> Self {
        let subject = session.subject.as_deref().map(str::to_owned);
        Self { session: session.id.to_string(), subject, event }
    }
}

fn key(kind: &str, session: &SessionKey) -> String {
    format!("{kind}{}", store::hash(&json!([*session.id, session.subject.as_deref()]).to_string()))
}

fn unavailable(error: StoreError) -> Box<Response> {
    refuse_with(StatusCode::SERVICE_UNAVAILABLE, Error::store(error).into_protocol(None), None)
        .into()
}
