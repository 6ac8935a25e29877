//! What belongs to the whole process: the log, and the requests to stop.

use std::io::{self, IsTerminal};

use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::{Options, ServerError};

/// Logs to stderr, unless the program has set up `tracing` itself.
pub(crate) fn start_logging(options: &Options) -> Result<(), ServerError> {
    let mut filter: Targets = options.log.parse().map_err(|error| {
        let filter = &options.log;
        ServerError::new(format!(
            "the log filter `{filter}` is not like `info,my_server=debug`: {error}"
        ))
    })?;
    // rmcp logs several lines for each request, and its service an error whenever a client hangs up.
    // So these are heard only when the filter names rmcp.
    if !options.log.contains("rmcp") {
        filter = filter
            .with_target("rmcp", LevelFilter::ERROR)
            .with_target("rmcp::service", LevelFilter::OFF);
    }
    let colour =
        io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|no| no.is_empty());
    let layer = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    let layer = if options.log_json {
        layer.json().flatten_event(true).with_span_list(false).boxed()
    } else if options.supervised {
        layer.with_ansi(colour).with_target(false).without_time().boxed()
    } else {
        layer.with_ansi(colour).with_target(false).boxed()
    };
    let started = tracing_subscriber::registry().with(filter).with(layer).try_init();
    // The usual report of a panic is several lines of plain text.
    if started.is_ok() && options.log_json {
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    }
    Ok(())
}

/// The ways in which a server is told to stop.
pub(super) struct Stop {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
    orphaned: CancellationToken,
}

impl Stop {
    pub fn listen(options: &Options) -> io::Result<Self> {
        let orphaned = CancellationToken::new();
        // A supervisor holds our stdin. The pipe closes however it ends, even by SIGKILL.
        if options.supervised && !options.stdio {
            let guard = orphaned.clone().drop_guard();
            std::thread::Builder::new().name("supervisor".into()).spawn(move || {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                drop(guard);
            })?;
        }
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]
        };
        Ok(Self {
            #[cfg(unix)]
            signals,
            orphaned,
        })
    }

    pub async fn requested(&mut self) {
        self.orphaned.clone().run_until_cancelled(self.signal()).await;
    }

    #[cfg(unix)]
    pub async fn signal(&mut self) {
        let [terminate, interrupt] = &mut self.signals;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }

    #[cfg(not(unix))]
    pub async fn signal(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
