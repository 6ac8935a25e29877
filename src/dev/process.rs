//! Child processes that cannot outlive `dev`, the lines that they print, and the signals that stop it.

use std::io;
use std::process::{Command, ExitStatus, Stdio};

use futures::Stream;
use process_wrap::tokio::ChildWrapper;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

/// A child and everything that it starts. Dropping it kills them all, and so does the death of `dev`.
pub struct Group {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    watchdog: tokio::process::Child,
}

pub struct Pipes {
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Pipes {
    /// The [`lines`] of both outputs, as they come.
    pub fn lines(self, limit: usize) -> impl Stream<Item = String> {
        futures::stream::select(lines(self.stdout, limit), lines(self.stderr, limit))
    }
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = Self::spawn_grouped(command.into())?;
        let pipes = Pipes {
            stdin: group.child.stdin().take(),
            stdout: (group.child.stdout().take()).ok_or(io::ErrorKind::BrokenPipe)?,
            stderr: (group.child.stderr().take()).ok_or(io::ErrorKind::BrokenPipe)?,
        };
        Ok((group, pipes))
    }

    /// Waits for the child itself, not for what it started.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// SIGKILL runs none of our code, but it does close our pipes. So the process group is led by a
    /// shell that reads from one, and kills its group when the pipe ends.
    #[cfg(unix)]
    fn spawn_grouped(mut command: tokio::process::Command) -> io::Result<Self> {
        let watchdog = tokio::process::Command::new("/bin/sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let leader = watchdog.id().ok_or(io::ErrorKind::NotFound)?;
        let child = command.process_group(leader.cast_signed()).spawn()?;
        Ok(Self { child: Box::new(child), watchdog })
    }

    /// Windows ends a job when its last handle closes, however that comes about.
    #[cfg(windows)]
    fn spawn_grouped(command: tokio::process::Command) -> io::Result<Self> {
        use process_wrap::tokio::{CommandWrap, JobObject, KillOnDrop};
        let mut command = CommandWrap::from(command);
        let child = command.wrap(KillOnDrop).wrap(JobObject).spawn()?;
        Ok(Self { child })
    }

    /// Leaves the group only the processor time that nothing else wants.
    pub fn lower_priority(&self) {
        #[cfg(unix)]
        if let Some(leader) = self.watchdog.id() {
            // SAFETY: `setpriority` touches no memory, and the id is still the watchdog's, as in `kill`.
            unsafe { libc::setpriority(libc::PRIO_PGRP, leader, 19) };
        }
    }

    pub fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.watchdog.id() {
            // SAFETY: `killpg` touches no memory. The watchdog is never waited for before it is
            // dropped, so its id cannot have passed to another process.
            unsafe { libc::killpg(leader.cast_signed(), libc::SIGKILL) };
        }
        let _ = self.child.start_kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The lines of `pipe` that are not empty. One ends at `\n`, at `\r`, or soon after `limit` bytes.
pub fn lines(pipe: impl AsyncRead + Unpin, limit: usize) -> impl Stream<Item = String> {
    futures::stream::unfold(BufReader::new(pipe), move |mut pipe| async move {
        let mut line = Vec::new();
        while line.len() < limit {
            let buffer = pipe.fill_buf().await.unwrap_or_default();
            if buffer.is_empty() {
                break;
            }
            let end = buffer.iter().position(|byte| b"\r\n".contains(byte));
            line.extend(&buffer[..end.unwrap_or(buffer.len())]);
            let used = end.map_or(buffer.len(), |end| end + 1);
            pipe.consume(used);
            if end.is_some() && !line.is_empty() {
                break;
            }
        }
        (!line.is_empty()).then(|| (String::from_utf8_lossy(&line).into_owned(), pipe))
    })
}

/// Resolves at Ctrl-C, at a plain `kill`, or when the terminal closes.
///
/// The children are in groups of their own, so the terminal's signals reach only `dev`.
#[cfg(unix)]
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Resolves at Ctrl-C, or when the console closes.
#[cfg(windows)]
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}
