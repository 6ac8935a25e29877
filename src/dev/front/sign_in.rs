//! Signing the dev page in. The page's policy lets it reach no other origin, so `dev` speaks to the
//! issuer for it, and keeps the refresh token.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::login::{Challenge, Login, Pending, Session};

pub const PATH: &str = "/api/sign-in";
/// How many sign-ins under way, and how many sessions, are remembered. Each tab has its own.
const KEPT: usize = 32;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    /// The server's `WWW-Authenticate`. Gives `url`.
    Start(String),
    /// The parameters that the page was opened with on its return. Gives `token`.
    Finish(HashMap<String, String>),
    /// An access token that the server has refused. Gives `token`.
    Refresh(String),
}

#[derive(Default)]
struct SignIns {
    pending: VecDeque<Pending>,
    sessions: VecDeque<Session>,
}

pub fn routes<S>() -> Router<S> {
    Router::new().route(PATH, post(answer)).with_state(Arc::default())
}

async fn answer(
    State(sign_ins): State<Arc<Mutex<SignIns>>>,
    headers: HeaderMap,
    Json(step): Json<Step>,
) -> Result<Json<Value>, (StatusCode, String)> {
    // The guard has checked that this is one of the front's own names.
    let host = headers.get(header::HOST).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let origin = format!("http://{host}");
    let work = move || sign_ins.lock().unwrap_or_else(PoisonError::into_inner).take(step, &origin);
    let outcome = tokio::task::spawn_blocking(work).await.unwrap_or_else(|it| Err(it.into()));
    outcome.map(Json).map_err(|error| (StatusCode::BAD_REQUEST, format!("{error:#}")))
}

impl SignIns {
    fn take(&mut self, step: Step, origin: &str) -> Result<Value> {
        let session = match step {
            Step::Start(challenge) => {
                let (url, challenge) = (&format!("{origin}/mcp"), Challenge::read(&challenge));
                let pending =
                    Login { url, challenge, client_id: None }.start(&format!("{origin}/"))?;
                let reply = json!({ "url": pending.url });
                self.pending.truncate(KEPT - 1);
                self.pending.push_front(pending);
                return Ok(reply);
            }
            Step::Finish(answer) => {
                let at = self.pending.iter().position(|it| answer.get("state") == Some(&it.state));
                let pending = at.and_then(|at| self.pending.remove(at));
                pending.context("this sign-in is not under way: start it again")?.finish(&answer)?
            }
            Step::Refresh(token) => {
                let old = self.sessions.iter().find(|it| it.access_token == token);
                let new = old.map(Session::refresh).transpose()?.flatten();
                self.sessions.retain(|it| it.access_token != token);
                new.context("the sign-in has ended")?
            }
        };
        let reply = json!({ "token": session.access_token });
        self.sessions.truncate(KEPT - 1);
        self.sessions.push_front(session);
        Ok(reply)
    }
}
