//! A weather API that sells each answer through x402. It holds no key, only an address to be paid at.

mod facilitator;
mod responses;
mod routes;
mod settings;
#[cfg(test)]
mod tests;
mod weather;

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::Context;
use chapplin::tracing::info;
use facilitator::Remote;
use settings::Settings;
use tokio::net::TcpListener;
use weather::Samples;
use x402_weather::env::Env;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Some(port) = settings::port(std::env::args_os().skip(1))? else {
        println!("{}", settings::USAGE);
        return Ok(());
    };
    let settings = Settings::read(&Env::of_process())?;
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .init();

    let facilitator = Remote::new(settings.facilitator, settings.timeout)?;
    let app = routes::app(
        Arc::new(Samples),
        facilitator.clone(),
        settings.pay_to,
        settings.public_url,
    );
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("cannot listen on port {port}: choose another with --port"))?;
    let stop = stop_signal()?;
    info!("listening on http://{}", listener.local_addr()?);

    // A request that is being charged for gets its answer before we stop.
    axum::serve(listener, app)
        .with_graceful_shutdown(stop)
        .await?;
    facilitator.finish().await;
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
