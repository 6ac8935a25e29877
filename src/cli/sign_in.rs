//! Signing in when a server at `--url` asks for it.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use ureq::http::header;

use super::print;
use crate::client::{Bearer, HttpError, Remote};
use crate::diagnostic::Diagnostic;
use crate::login::{self, Challenge, Login, Session, saved};

#[derive(clap::Args)]
pub struct SignIn {
    /// Sign in if the server asks, even with no terminal
    #[arg(long, requires = "url")]
    sign_in: bool,
    /// First forget the sign-in that is saved for the URL
    #[arg(long, requires = "url")]
    sign_out: bool,
    /// Sign in as this OAuth client, where the issuer registers none by itself
    #[arg(long, value_name = "ID", requires = "url")]
    client_id: Option<String>,
    /// Have the browser come back to this port, where the issuer wants a fixed one
    #[arg(long, value_name = "PORT", requires = "url")]
    callback_port: Option<u16>,
}

/// The user's sign-in at one server, which is saved whenever it changes.
struct Account {
    url: String,
    session: Mutex<Option<Session>>,
}

impl SignIn {
    /// Does `work` with the saved sign-in. If the server wants another, or more scopes, the user signs in
    /// and `work` starts again, unless that would repeat a tool call.
    pub fn around<T>(&self, remote: &Remote, work: impl Fn(Remote) -> Result<T>) -> Result<T> {
        let url = &remote.url.to_string();
        if self.sign_out {
            saved::remove(url)?;
        }
        if remote.headers.contains_key(header::AUTHORIZATION) {
            return work(remote.clone());
        }
        let account = Arc::new(Account { url: url.clone(), session: saved::load(url).into() });
        let mut answered = Vec::new();
        loop {
            let error = match work(Remote { bearer: Some(account.clone()), ..remote.clone() }) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let Some(HttpError { status, challenge, follows_call: false, .. }) =
                error.downcast_ref()
            else {
                return Err(error);
            };
            let challenge = Challenge::read(challenge.as_deref().unwrap_or_default());
            let would_help = match status {
                401 => answered.is_empty(),
                403 => challenge.get("error") == Some("insufficient_scope"),
                _ => false,
            };
            // A script must fail at once, and not wait for a browser that nobody looks at.
            let has_user = self.sign_in || io::stderr().is_terminal();
            if !would_help || answered.contains(status) || !has_user || !challenge.is_oauth(url) {
                return Err(error);
            }
            answered.push(*status);
            let login = Login { url, challenge, client_id: self.client_id.as_deref() };
            let session = login::sign_in(&login, self.callback_port, open_browser)?;
            account.save(&session);
            *account.session() = Some(session);
        }
    }
}

impl Account {
    fn session(&self) -> MutexGuard<'_, Option<Session>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn save(&self, session: &Session) {
        if let Err(error) = saved::save(&self.url, session) {
            print::diagnostic(&Diagnostic::warning(format!("{error:#}")));
        }
    }
}

impl Bearer for Account {
    fn token(&self) -> Option<String> {
        Some(self.session().as_ref()?.access_token.clone())
    }

    fn refresh(&self, refused: &str) -> Result<Option<String>> {
        let mut session = self.session();
        if let Some(own) = session.as_ref().filter(|it| it.access_token == refused) {
            // Another command may have used the refresh token, which works only once.
            *session = match saved::load(&self.url).filter(|it| it.access_token != refused) {
                Some(newer) => Some(newer),
                None => own.refresh()?.inspect(|next| self.save(next)),
            };
        }
        Ok(session.as_ref().map(|it| it.access_token.clone()))
    }
}

fn open_browser(url: &str) {
    print::status("Signing in", format_args!("with your browser. If none opens, go to\n{url}"));
    // The URL is on the screen, so a failure needs no message.
    let _ = match std::env::var("BROWSER").ok().filter(|program| !program.is_empty()) {
        Some(program) => open::with_detached(url, program),
        None => open::that_detached(url),
    };
}
