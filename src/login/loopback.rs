//! A sign-in whose browser comes back to a port of this process (RFC 8252).

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::Query;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Login, Session};

const USER_TIME: Duration = Duration::from_secs(10 * 60);
/// For the browser to be sent its page. It may hold a spare connection open for much longer.
const CLOSING_TIME: Duration = Duration::from_millis(500);

/// `show` must get the user to the URL that it is given.
pub fn sign_in(login: &Login, port: Option<u16>, show: impl FnOnce(&str)) -> Result<Session> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))));
    let listener = listener.context("cannot listen on loopback for the browser")?;
    let pending = login.start(&format!("http://{}/callback", listener.local_addr()?))?;
    show(&pending.url);
    let answer = runtime.block_on(wait_for_browser(listener, pending.state.clone()));
    pending.finish(&answer.context("nobody signed in within ten minutes")?)
}

async fn wait_for_browser(listener: TcpListener, state: String) -> Option<HashMap<String, String>> {
    let (sender, mut answers) = mpsc::unbounded_channel();
    // Any page can reach this port, but only the issuer knows the state.
    let callback = async move |Query(answer): Query<HashMap<String, String>>| {
        if answer.get("state") != Some(&state) {
            return Err((
                StatusCode::BAD_REQUEST,
                "This is not the sign-in that chapplin waits for.",
            ));
        }
        let _ = sender.send(answer);
        Ok((
            [(header::CONNECTION, "close")],
            "You can close this page, and go back to the terminal.",
        ))
    };
    let done = CancellationToken::new();
    let server = axum::serve(listener, Router::new().route("/callback", get(callback)));
    let server = server.with_graceful_shutdown(done.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    let answer = timeout(USER_TIME, answers.recv()).await.ok().flatten();
    done.cancel();
    let _ = timeout(CLOSING_TIME, server).await;
    answer
}
