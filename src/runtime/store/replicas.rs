//! What the runtime needs of a store to keep its replicas in step.

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::broadcast::error::RecvError;
use tokio_util::sync::CancellationToken;

use super::backend::Result;
use super::{Message, Store, decode};

impl Store {
    pub(crate) fn has_bus(&self) -> bool {
        self.backend.bus().is_some()
    }

    /// [`Store::publish`], waiting until the message is on its way to every replica that listens.
    pub(crate) async fn send(&self, topic: &str, body: Value) -> Result<()> {
        let Some(bus) = self.backend.bus() else { return Ok(()) };
        bus.send(topic, body).await
    }

    /// Hands `receive` each message from the other replicas, until `stop`. It needs a tokio runtime.
    pub(crate) fn listen(
        &self,
        stop: &CancellationToken,
        receive: impl Fn(Message) + Send + 'static,
    ) {
        let Some(mut messages) = self.subscribe() else { return };
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            loop {
                match messages.recv().await {
                    Err(RecvError::Closed) => break,
                    received => receive(received.unwrap_or(Message::Gap)),
                }
            }
        }));
    }

    /// The values whose keys are `prefix` and a [hash](super::hash), the last to expire first. Those that
    /// this release cannot read are left out.
    pub(crate) async fn latest<T: DeserializeOwned>(
        &self,
        prefix: &str,
        limit: u32,
    ) -> Result<Vec<T>> {
        let Some(bus) = self.backend.bus() else { return Ok(Vec::new()) };
        let values = bus.latest(prefix, limit.into()).await?;
        Ok(values.iter().filter_map(|value| decode(value).ok()).collect())
    }
}
