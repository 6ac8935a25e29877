//! Keeps one upstream connected, and its definitions up to date.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, timeout};

use super::connection::{Connection, Failure};
use super::mirror::Mirror;
use super::{Proxy, Status};
use crate::Handle;

/// The wait before connecting again doubles from the first of these to the second.
const RETRY: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(10)];
/// Not every server announces its changes.
const LIST_INTERVAL: Duration = Duration::from_secs(60);

type Stopped = Result<Infallible, Failure>;

/// While the upstream is down, its definitions stay listed, and calls of them fail.
pub(super) async fn run(proxy: Arc<Proxy>, handle: Handle) {
    let name = &proxy.prefix.0;
    let mut mirror = Mirror::new(proxy.clone(), handle.clone());
    let (mut wait, mut skip_discovery, mut reported) = (RETRY[0], false, String::new());
    loop {
        let started = Instant::now();
        let Err(failure) = serve(&proxy, &handle, &mut mirror, &mut skip_discovery).await;
        let was_up = matches!(proxy.status.send_replace(Status::Down), Status::Up(_));
        let reason = failure.to_string();
        if was_up || reason != reported {
            tracing::warn!("the upstream `{name}` is down, and will be tried again: {reason}");
            reported = reason;
        }
        wait = if started.elapsed() > RETRY[1] { RETRY[0] } else { RETRY[1].min(wait * 2) };
        sleep(RETRY[0]).await;
        let _ = timeout(wait - RETRY[0], proxy.wanted.notified()).await;
    }
}

async fn serve(
    proxy: &Proxy,
    handle: &Handle,
    mirror: &mut Mirror,
    skip_discovery: &mut bool,
) -> Stopped {
    let (sender, unclaimed) = mpsc::channel(1024);
    let connection = Connection::open(&proxy.upstream, sender)?;
    let lost = connection.router.lost.clone();
    let _ends_the_child = lost.clone().drop_guard();
    // Some 2025 servers crash on a method that they do not know, so every other try leaves it out.
    connection.handshake(*skip_discovery).await.inspect_err(|_| {
        *skip_discovery =
            !*skip_discovery && matches!(proxy.upstream.address, super::Address::Command(..));
    })?;

    let changed = Notify::new();
    let keep_lists = async {
        mirror.refresh(&connection).await?;
        proxy.status.send_replace(Status::Up(connection.clone()));
        tracing::info!("the upstream `{}` is connected", proxy.prefix.0);
        let mut blocked_by = None;
        loop {
            let _ = timeout(LIST_INTERVAL, changed.notified()).await;
            blocked_by = match (mirror.refresh(&connection).await, connection.router.oldest_call())
            {
                (Ok(()), _) => None,
                // Some servers answer nothing while they work on a call, so let that one call finish.
                (Err(_), Some(call)) if blocked_by.is_none_or(|it| it == call) => Some(call),
                (Err(failure), _) => return Err(failure),
            };
            sleep(RETRY[0]).await;
        }
    };
    tokio::select! {
        stopped = keep_lists => stopped,
        stopped = listen(proxy, &connection, &changed) => stopped,
        stopped = subscribe(proxy, &connection) => stopped,
        stopped = dispatch(proxy, handle, &connection, unclaimed, &changed) => stopped,
        () = lost.cancelled() => Err(Failure::Broken("the connection has ended".into())),
    }
}

/// Holds open the stream of notifications.
async fn listen(proxy: &Proxy, connection: &Arc<Connection>, changed: &Notify) -> Stopped {
    let mut watched = proxy.watched.subscribe();
    loop {
        if connection.is_modern() {
            let filter = json!({
                "toolsListChanged": true,
                "promptsListChanged": true,
                "resourcesListChanged": true,
                "resourceSubscriptions": *watched.borrow_and_update(),
            });
            tokio::select! {
                ended = listen_modern(connection, filter) => if ended.is_err() {
                    // It may have no such method, or refuse one of the URIs.
                    let _ = timeout(LIST_INTERVAL, watched.changed()).await;
                },
                _ = watched.changed() => continue,
            }
        } else if let Some(mut messages) = connection.listen().await? {
            while let Some(Ok(message)) = messages.next().await {
                connection.router.deliver(message);
            }
        } else {
            return std::future::pending().await;
        }
        // Listing again makes up for what was missed, and finds out whether it is still there.
        changed.notify_one();
        sleep(Duration::from_secs(1)).await;
    }
}

/// Fails only if the upstream refuses.
async fn listen_modern(connection: &Arc<Connection>, filter: Value) -> Result<(), Failure> {
    let params = json!({ "notifications": filter });
    let Ok(mut exchange) = connection.start("subscriptions/listen", params, &[], None).await else {
        return Ok(());
    };
    while let Ok(message) = exchange.next().await {
        if message.get("method").is_none() {
            return super::connection::outcome(message).map(drop);
        }
        connection.router.leave_unclaimed(message);
    }
    Ok(())
}

/// Repeats callers' subscriptions to a 2025 upstream.
async fn subscribe(proxy: &Proxy, connection: &Arc<Connection>) -> Stopped {
    let (mut watched, mut done) = (proxy.watched.subscribe(), BTreeSet::new());
    while !connection.is_modern() {
        let wanted = watched.borrow_and_update().clone();
        for uri in wanted.difference(&done) {
            let _ = connection.request("resources/subscribe", json!({ "uri": uri })).await;
        }
        done = wanted;
        let _ = watched.changed().await;
    }
    std::future::pending().await
}

/// Handles what belongs to no call.
async fn dispatch(
    proxy: &Proxy,
    handle: &Handle,
    connection: &Connection,
    mut unclaimed: mpsc::Receiver<Value>,
    changed: &Notify,
) -> Stopped {
    while let Some(message) = unclaimed.recv().await {
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        if let Some(id) = message.get("id") {
            let refusal = match method {
                "elicitation/create" | "sampling/createMessage" => {
                    "the proxy cannot tell which caller this is for, as several have calls in progress, or none: try again"
                }
                _ => "the proxy does not answer this method",
            };
            let response = match method {
                "ping" => json!({ "id": id, "result": {} }),
                _ => json!({ "id": id, "error": { "code": -32601, "message": refusal } }),
            };
            let _ = connection.tell(response).await;
        } else if method.ends_with("/list_changed") || method.ends_with("/acknowledged") {
            changed.notify_one();
        } else if let ("notifications/resources/updated", Some(uri)) =
            (method, params["uri"].as_str())
        {
            handle.resource_updated(proxy.prefix.uri(uri));
        } else if method == "notifications/message" {
            tracing::debug!("the upstream `{}` logs: {}", proxy.prefix.0, params["data"]);
        }
    }
    std::future::pending().await
}
