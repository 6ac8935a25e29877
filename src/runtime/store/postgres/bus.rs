//! Messages between replicas, by `LISTEN` and `NOTIFY`.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{broadcast, mpsc};
use tokio_postgres::AsyncMessage;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::connect::{Database, in_time};
use crate::store::backend::{Bus, Condition, Result, Write};
use crate::store::{Message, StoreError, Version};

/// PostgreSQL refuses a payload of 8,000 bytes. A larger message goes in a record.
const MAX_PAYLOAD: usize = 7900;
const LARGE_MESSAGE_TTL: i64 = 60_000;
const QUEUE_LENGTH: usize = 4096;
const MAX_BATCH: usize = 256;
const RECONNECT_DELAY: Duration = Duration::from_millis(500);
/// How often the listening connection is tested. A dead one would only be silent.
const PING_INTERVAL: Duration = Duration::from_secs(10);

/// A notification's payload. One that a later release adds is not understood, and so is ignored.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Payload {
    Message {
        sender: String,
        topic: String,
        body: Value,
    },
    /// The key of the record that holds the payload.
    Stored(String),
}

pub(super) struct Notifications {
    replica: Arc<Replica>,
    outgoing: mpsc::Sender<Payload>,
    _stop: DropGuard,
}

struct Replica {
    database: Arc<Database>,
    id: String,
    /// Each server has a channel of its own. The name is a hash, so it needs no escaping.
    channel: String,
    incoming: broadcast::Sender<Message>,
}

impl Notifications {
    pub fn start(database: &Arc<Database>) -> Self {
        let replica = Arc::new(Replica {
            database: database.clone(),
            id: crate::random_token(),
            channel: format!("chapplin_{}", crate::store::hash(&database.server)),
            incoming: broadcast::Sender::new(QUEUE_LENGTH),
        });
        let (outgoing, queue) = mpsc::channel(QUEUE_LENGTH);
        let stop = CancellationToken::new();
        tokio::spawn(replica.clone().send_all(queue));
        tokio::spawn(stop.clone().run_until_cancelled_owned(replica.clone().listen_for_ever()));
        Self { replica, outgoing, _stop: stop.drop_guard() }
    }
}

impl Bus for Notifications {
    fn publish(&self, topic: &str, body: Value) {
        if self.outgoing.try_send(self.replica.message(topic, body)).is_err() {
            tracing::debug!(
                topic,
                "a message to the other replicas was dropped: too many are waiting"
            );
        }
    }

    fn subscribe(&self) -> broadcast::Receiver<Message> {
        self.replica.incoming.subscribe()
    }

    fn send(&self, topic: &str, body: Value) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.replica.send(vec![self.replica.message(topic, body)]))
    }

    fn latest<'a>(&'a self, prefix: &'a str, limit: i64) -> BoxFuture<'a, Result<Vec<String>>> {
        let sql = "SELECT value FROM chapplin_records
                   WHERE server = $1 AND key BETWEEN $2::text AND $2 || '~' AND expires > now()
                   ORDER BY expires DESC LIMIT $3";
        Box::pin(async move {
            let rows = self.replica.database.query(sql, &[&prefix, &limit]).await?;
            Ok(rows.iter().map(|row| row.get(0)).collect())
        })
    }
}

impl Replica {
    fn message(&self, topic: &str, body: Value) -> Payload {
        Payload::Message { sender: self.id.clone(), topic: topic.to_owned(), body }
    }

    /// Sends what is waiting in one statement, because each commit with a `NOTIFY` takes a global lock.
    async fn send_all(self: Arc<Self>, mut queue: mpsc::Receiver<Payload>) {
        let mut batch = Vec::new();
        while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
            if let Err(error) = self.send(std::mem::take(&mut batch)).await {
                tracing::debug!("messages to the other replicas were dropped: {error}");
            }
        }
    }

    async fn send(&self, batch: Vec<Payload>) -> Result<()> {
        let mut payloads = Vec::new();
        for payload in batch {
            let mut value = crate::store::encode(&payload)?;
            if value.len() > MAX_PAYLOAD {
                let key = format!("message/{}", crate::random_token());
                let reference = crate::store::encode(&Payload::Stored(key.clone()))?;
                let write = Write {
                    key,
                    condition: Condition::Always,
                    value: std::mem::replace(&mut value, reference),
                    version: Version::default(),
                    ttl: LARGE_MESSAGE_TTL,
                    holder: None,
                };
                super::write(&self.database, write).await?;
            }
            payloads.push(value);
        }
        let sql = "SELECT $1::text, pg_notify($2, payload) FROM unnest($3::text[]) AS payload";
        self.database.query(sql, &[&self.channel, &payloads]).await.map(drop)
    }

    async fn listen_for_ever(self: Arc<Self>) {
        let mut was_down = false;
        loop {
            let Err(error) = self.listen(&mut was_down).await;
            if !std::mem::replace(&mut was_down, true) {
                tracing::warn!("cannot hear the other replicas, and will keep trying: {error}");
            }
            tokio::time::sleep(RECONNECT_DELAY).await;
        }
    }

    /// Listens on one connection until it fails.
    async fn listen(&self, was_down: &mut bool) -> Result<std::convert::Infallible> {
        let Database { config, tls, .. } = &*self.database;
        let (client, mut connection) =
            in_time(async { Ok(config.connect(tls.clone()).await?) }).await?;
        let receive = async {
            let mut messages = futures::stream::poll_fn(|cx| connection.poll_message(cx));
            while let Some(message) = messages.next().await {
                if let AsyncMessage::Notification(notification) = message? {
                    self.deliver(notification.payload()).await?;
                }
            }
            Err(StoreError::unavailable("PostgreSQL closed the connection"))
        };
        let keep_listening = async {
            let listen = format!("LISTEN \"{}\"", self.channel);
            let listen = || in_time(async { Ok(client.batch_execute(&listen).await?) });
            listen().await?;
            if std::mem::take(was_down) {
                tracing::info!("the store is back");
            }
            let _ = self.incoming.send(Message::Gap);
            loop {
                tokio::time::sleep(PING_INTERVAL).await;
                listen().await?;
            }
        };
        tokio::select! {
            failure = receive => failure,
            failure = keep_listening => failure,
        }
    }

    async fn deliver(&self, text: &str) -> Result<()> {
        let mut payload = serde_json::from_str(text).ok();
        if let Some(Payload::Stored(key)) = &payload {
            let record = super::get(&self.database, key).await?;
            payload = record.and_then(|record| serde_json::from_str(&record.value).ok());
        }
        if let Some(Payload::Message { sender, topic, body }) = payload
            && sender != self.id
        {
            let _ = self.incoming.send(Message::Published { topic, body });
        }
        Ok(())
    }
}
