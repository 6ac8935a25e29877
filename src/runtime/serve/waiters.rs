//! Where one request waits for a message that another will bring.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::lock;

pub(super) struct Waiters<K, T>(Mutex<HashMap<K, oneshot::Sender<T>>>);

impl<K, T> Default for Waiters<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, T> Waiters<K, T> {
    /// Starts to wait at once. Each key must be new.
    pub fn wait(&self, key: K) -> impl Future<Output = T> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.0).insert(key.clone(), sender);
        let entry = OnDrop(Some(move || drop(lock(&self.0).remove(&key))));
        async move {
            let _entry = entry;
            match receiver.await {
                Ok(message) => message,
                Err(_) => std::future::pending().await,
            }
        }
    }

    #[cfg(feature = "postgres")]
    pub fn any(&self, matches: impl Fn(&K) -> bool) -> bool {
        lock(&self.0).keys().any(matches)
    }

    /// Says whether anyone was waiting.
    pub fn deliver(&self, key: &K, message: T) -> bool {
        lock(&self.0).remove(key).is_some_and(|sender| sender.send(message).is_ok())
    }
}

impl<K> Waiters<K, ()> {
    /// Ends each wait whose key matches, and says whether there was one.
    pub fn wake(&self, matches: impl Fn(&K) -> bool) -> bool {
        let mut all = lock(&self.0);
        all.extract_if(|key, _| matches(key)).filter_map(|(_, sender)| sender.send(()).ok()).count()
            > 0
    }
}

/// Runs its function when it is dropped, unless that was taken out.
pub(super) struct OnDrop<F: FnOnce()>(pub Option<F>);

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|run| run());
    }
}

/// Tells a 2025 client that the question `id` needs no answer any more.
pub(super) fn withdrawal(id: &str) -> Value {
    let params = json!({ "requestId": id, "reason": "the server no longer waits for an answer" });
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params })
}
