//! A thread that hears the requests to stop, and ends the process when the time for that is up.
//!
//! It has a runtime of its own, because handlers that block can stall the server's. It also outlives
//! the server: a runtime waits without limit for blocking work, even after `main` has returned.

use std::io;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::engine::Engine;
use crate::observe::LogQueue;
use crate::spawn;

/// How long the process may take to end by itself once it is overdue.
const LAST_CHANCE: Duration = Duration::from_millis(500);
/// How long the server's runtime may leave a trivial task waiting before that is reported.
const STALL: Duration = Duration::from_secs(2);

/// Gives a token that fires when the shutdown must wait no longer. Signals are caught from then on.
pub(super) async fn start(engine: &Arc<Engine>) -> io::Result<CancellationToken> {
    let (overdue, orphaned) = (CancellationToken::new(), CancellationToken::new());
    // A supervisor holds our stdin. The pipe closes however it ends, even by SIGKILL.
    if engine.options.supervised && !engine.options.stdio {
        let guard = orphaned.clone().drop_guard();
        spawn::thread("supervisor", move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            drop(guard);
        })?;
    }
    let (closing, limit) = (engine.shared.closing.clone(), engine.options.shutdown_timeout);
    let stalls = report_stalls(Handle::current(), Arc::downgrade(engine));
    let (announce, (ready, started)) = (overdue.clone(), oneshot::channel());
    spawn::thread("watchdog", move || {
        let runtime = Builder::new_current_thread().enable_all().build();
        let (mut signals, runtime) =
            match runtime.and_then(|it| Ok((it.block_on(async { Signals::catch() })?, it))) {
                Ok(both) => both,
                Err(error) => return drop(ready.send(Err(error))),
            };
        let _ = ready.send(Ok(()));
        spawn::task(runtime.handle(), stalls);
        runtime.block_on(async {
            orphaned.run_until_cancelled(signals.next()).await;
            closing.cancel();
            let _ = timeout(limit, signals.next()).await;
            announce.cancel();
            sleep(LAST_CHANCE).await;
            warn_aside("ending the process, although some threads are still blocked".into());
            sleep(Duration::from_millis(50)).await;
        });
        LogQueue::flush();
        std::process::exit(0);
    })?;
    started.await.map_err(io::Error::other)?.map(|()| overdue)
}

async fn report_stalls(server: Handle, engine: Weak<Engine>) {
    while engine.strong_count() > 0 {
        sleep(STALL).await;
        let mut probe = spawn::task(&server, async {});
        if timeout(STALL, &mut probe).await.is_ok() {
            continue;
        }
        let all = engine.upgrade().map(|it| it.handle.read().all()).unwrap_or_default();
        let running = all.iter().filter(|it| it.on_threads.load(Ordering::Relaxed) > 0);
        let names: Vec<_> = running.map(|it| format!("`{}`", it.name())).collect();
        let culprit =
            if names.is_empty() { "work outside the handlers".into() } else { names.join(", ") };
        warn_aside(format!(
            "the server answers nothing, because all its threads are blocked by {culprit}: move \
             blocking work into `tokio::task::spawn_blocking`"
        ));
        let _ = probe.await;
    }
}

/// A program's own subscriber may block on stderr, and this thread must not.
fn warn_aside(message: String) {
    let _ = spawn::thread("warning", move || tracing::warn!("{message}"));
}

#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);
#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlBreak, tokio::signal::windows::CtrlC);

impl Signals {
    #[cfg(unix)]
    fn catch() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?))
    }

    #[cfg(windows)]
    fn catch() -> io::Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_break()?, tokio::signal::windows::ctrl_c()?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
