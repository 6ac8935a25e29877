//! An upstream that is a child process.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::sync::mpsc::error::TrySendError;

use super::Upstream;
use super::connection::{Failure, MAX_MESSAGE_BYTES};
use super::router::Router;

/// What programs and package runners need to start. This server's own secrets are not among them.
const INHERITED: &str = "APPDATA COMSPEC HOME HOMEDRIVE HOMEPATH HTTPS_PROXY HTTP_PROXY LANG LC_ALL \
    LOCALAPPDATA LOGNAME NODE_EXTRA_CA_CERTS NO_PROXY NPM_CONFIG_REGISTRY PATH PATHEXT PROGRAMFILES \
    SHELL SSL_CERT_DIR SSL_CERT_FILE SYSTEMDRIVE SYSTEMROOT TEMP TERM TMP TMPDIR TZ USER USERNAME \
    USERPROFILE";
/// Messages that may wait for a child that is not reading.
const OUTBOX: usize = 4096;

/// Dropping it ends the process, and all that the process started.
pub(super) struct Child {
    outbox: mpsc::Sender<Vec<u8>>,
}

impl Child {
    pub fn spawn(
        program: &OsStr,
        arguments: &[OsString],
        upstream: &Upstream,
        router: Arc<Router>,
    ) -> io::Result<Self> {
        let is_inherited =
            |name: &OsString| INHERITED.split(' ').any(|it| name.eq_ignore_ascii_case(it));
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs(std::env::vars_os().filter(|(it, _)| is_inherited(it)));
        command.envs(upstream.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some(folder) = &upstream.folder {
            command.current_dir(folder);
        }
        let watchdog = watchdog(&mut command);
        let mut child = command.kill_on_drop(watchdog.is_none()).spawn()?;
        let (stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (outbox, messages) = mpsc::channel(OUTBOX);
        tokio::spawn(async move {
            let _watchdog = watchdog;
            // What it started may hold its output open after it has ended.
            let ended = async {
                let _ = child.wait().await;
                tokio::time::sleep(std::time::Duration::from_millis(250)).await;
            };
            tokio::select! {
                _ = read(stdout, &router) => {}
                _ = write(stdin, messages) => {}
                () = ended => {}
                () = router.lost.cancelled() => {}
            }
            router.close();
        });
        Ok(Self { outbox })
    }

    pub fn send(&self, message: &Value) -> Result<(), Failure> {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        self.outbox.try_send(line).map_err(|error| match error {
            TrySendError::Full(_) => Failure::NotSent("it has stopped reading".into()),
            TrySendError::Closed(_) => Failure::NotSent("it has ended".into()),
        })
    }
}

/// SIGKILL runs none of our code, but it does close our pipes. So the child's process group is led by
/// a shell that reads from one, and ends the group when the pipe ends.
#[cfg(unix)]
fn watchdog(command: &mut Command) -> Option<tokio::process::Child> {
    let script = "trap '' TERM; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0";
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).process_group(0);
    let shell =
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    command.process_group(shell.id()?.cast_signed());
    Some(shell)
}

#[cfg(not(unix))]
fn watchdog(_: &mut Command) -> Option<tokio::process::Child> {
    None
}

async fn read(stdout: ChildStdout, router: &Router) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, stdout);
    loop {
        let mut line = Vec::new();
        (&mut reader).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await?;
        if !line.ends_with(b"\n") {
            return Ok(());
        }
        // Servers print banners and logs among their messages.
        if let Ok(message @ Value::Object(_)) = serde_json::from_slice(&line) {
            router.deliver(message);
        }
    }
}

async fn write(mut stdin: ChildStdin, mut messages: mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    let mut batch = Vec::new();
    while messages.recv_many(&mut batch, 64).await > 0 {
        stdin.write_all(&std::mem::take(&mut batch).concat()).await?;
    }
    Ok(())
}
