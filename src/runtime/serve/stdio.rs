//! One client on stdin and stdout, out of reach of whatever handlers print or read.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use rmcp::model::{CustomNotification, CustomRequest};
use rmcp::service::ServerInitializeError;
use rmcp::{Peer, RoleServer, ServiceExt};
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::protocol::Protocol;
use super::session::Settings;
use crate::call::{Caller, Capabilities, Link};
use crate::engine::Engine;
use crate::{Identity, LogLevel, ServerError, lock};

#[derive(Default)]
pub(super) struct Connection {
    pub identity: Option<Arc<Identity>>,
    pub settings: Arc<Settings>,
    /// Tells that the client is of 2025, and so gets change notices without asking.
    pub initialized: Notify,
    /// Fires when stdin closes. Running calls may still be answered, but nobody listens any more.
    pub hung_up: CancellationToken,
    client: OnceLock<Client>,
}

struct Client {
    peer: Peer<RoleServer>,
    capabilities: Capabilities,
    name: Option<String>,
}

pub(super) async fn serve(
    engine: Arc<Engine>,
    identity: Option<Arc<Identity>>,
) -> Result<(), ServerError> {
    let failed = |error: &dyn std::error::Error| {
        ServerError::new(format!("cannot serve over stdio: {error}"))
    };
    let (input, output) = take_streams().map_err(|error| failed(&error))?;
    let connection = Arc::new(Connection { identity: identity.clone(), ..Connection::default() });
    let transport = (
        pump(input, connection.hung_up.clone().drop_guard()).map_err(|error| failed(&error))?,
        tokio::fs::File::from_std(output),
    );
    let protocol = Protocol::new(engine.clone(), Some(connection.clone()));
    let running = match engine.shared.closing.run_until_cancelled(protocol.serve(transport)).await {
        Some(Ok(running)) => running,
        None | Some(Err(ServerInitializeError::ConnectionClosed(_))) => return Ok(()),
        Some(Err(error)) => return Err(failed(&error)),
    };

    let (peer, stop) = (running.peer().clone(), running.cancellation_token());
    let mut listener = engine.listen();
    let relay = async {
        connection.initialized.notified().await;
        let cx = engine.audience(Caller::listening(engine.policy, None, identity).into());
        while let Some(notice) = listener.next(&cx, &connection.settings.subscriptions).await {
            let _ = peer.send_notification(notice).await;
        }
    };
    let attend = async {
        engine.shared.closing.run_until_cancelled(relay).await;
        engine.shared.budget.calls.idle().await;
        stop.cancel();
        std::future::pending().await
    };
    tokio::select! {
        ended = running.waiting() => ended.map(drop).map_err(|error| failed(&error)),
        never = attend => never,
    }
}

impl Connection {
    pub fn attach(self: &Arc<Self>, peer: &Peer<RoleServer>) -> &Arc<Self> {
        self.client.get_or_init(|| {
            let info = peer.peer_info();
            let capabilities =
                info.as_ref().map(|info| Capabilities::declared(&json!(info.capabilities)));
            let name = info.map(|info| info.client_info.name.clone());
            Client { peer: peer.clone(), capabilities: capabilities.unwrap_or_default(), name }
        });
        self
    }
}

impl Link for Connection {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if let Some(client) = self.client.get() {
                let _ = client
                    .peer
                    .send_notification(CustomNotification::new(method, Some(params)).into())
                    .await;
            }
        })
    }

    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(async move {
            let peer = &self.client.get().ok_or("no client is connected")?.peer;
            let result = peer.send_request(CustomRequest::new(method, Some(params)).into()).await;
            result.map(|result| json!(result)).map_err(|error| error.to_string())
        })
    }

    fn capabilities(&self) -> Capabilities {
        self.client.get().map(|client| client.capabilities).unwrap_or_default()
    }

    fn client_name(&self) -> Option<&str> {
        self.client.get()?.name.as_deref()
    }

    fn log_level(&self) -> Option<LogLevel> {
        *lock(&self.settings.log_level)
    }
}

/// Reads on a thread of its own: a read that blocks in tokio's pool would keep the process from ending.
fn pump(mut input: File, at_end: DropGuard) -> io::Result<DuplexStream> {
    const CHUNK: usize = 64 * 1024;
    let (mut writer, reader) = tokio::io::duplex(CHUNK);
    std::thread::Builder::new().name("stdin".into()).spawn(move || {
        let _at_end = at_end;
        let mut buffer = vec![0; CHUNK];
        loop {
            let passed = match input.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => futures::executor::block_on(writer.write_all(&buffer[..length])),
                Err(error) => Err(error),
            };
            if passed.is_err_and(|error| error.kind() != io::ErrorKind::Interrupted) {
                break;
            }
        }
    })?;
    Ok(reader)
}

/// Takes the real stdin and stdout for the protocol. What the rest of the process and its children then
/// see is an empty stdin, and a stdout that is stderr.
#[cfg(unix)]
fn take_streams() -> io::Result<(File, File)> {
    use std::os::fd::{AsFd, AsRawFd};

    // These copies close on exec, so no child inherits them.
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    let empty = File::open("/dev/null")?;
    for (from, to) in
        [(empty.as_raw_fd(), libc::STDIN_FILENO), (libc::STDERR_FILENO, libc::STDOUT_FILENO)]
    {
        // SAFETY: both descriptors are open, and the standard ones stay open afterwards.
        if unsafe { libc::dup2(from, to) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((input.into(), output.into()))
}

#[cfg(windows)]
fn take_streams() -> io::Result<(File, File)> {
    use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, RawHandle};

    const STD_INPUT_HANDLE: u32 = -10_i32 as u32;
    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;
    unsafe extern "system" {
        fn SetStdHandle(stream: u32, handle: RawHandle) -> i32;
    }

    let input = io::stdin().as_handle().try_clone_to_owned()?;
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    let empty = File::open("NUL")?.into_raw_handle();
    for (stream, handle) in
        [(STD_INPUT_HANDLE, empty), (STD_OUTPUT_HANDLE, io::stderr().as_raw_handle())]
    {
        // SAFETY: both handles stay open for the life of the process.
        if unsafe { SetStdHandle(stream, handle) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((input.into(), output.into()))
}
