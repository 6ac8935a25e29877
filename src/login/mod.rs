//! Signing in to an MCP server as a host does, for the commands that call one and for the dev page.
//! The calls block.

mod discovery;
mod loopback;
pub mod saved;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ring::digest::SHA256;
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::Request;

pub use self::discovery::Challenge;
pub use self::loopback::sign_in;

use self::discovery::Issuer;
use crate::client::{self, text};
use crate::diagnostic::Diagnostic;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_DOCUMENT: u64 = 1 << 20;

/// What a sign-in is for.
pub struct Login<'a> {
    /// The server's `/mcp`.
    pub url: &'a str,
    /// What the server answered with.
    pub challenge: Challenge,
    /// An ID that was registered by hand, for an issuer that does not register clients.
    pub client_id: Option<&'a str>,
}

/// A sign-in that waits for its user.
pub struct Pending {
    /// Where the user must go.
    pub url: String,
    pub state: String,
    verifier: String,
    redirect_uri: String,
    issuer: Issuer,
    session: Session,
}

/// Tokens, and what renews them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub access_token: String,
    refresh_token: Option<String>,
    token_endpoint: String,
    resource: String,
    client_id: String,
    client_secret: Option<String>,
}

/// The issuer will never take this code or refresh token.
#[derive(Debug)]
struct InvalidGrant;

impl Login<'_> {
    /// Finds the issuer, becomes its client, and makes the URL to send the user to.
    pub fn start(&self, redirect_uri: &str) -> Result<Pending> {
        let issuer = discovery::find_issuer(self.url, &self.challenge)?;
        let (client_id, client_secret) = match self.client_id {
            Some(id) => (id.to_owned(), None),
            None => register(&issuer, redirect_uri)?,
        };
        let (state, verifier) = (random_text()?, random_text()?);
        let query = encode(&[
            ("response_type", "code"),
            ("client_id", &client_id),
            ("redirect_uri", redirect_uri),
            ("scope", &issuer.scope),
            ("state", &state),
            ("code_challenge", &digest(&verifier)),
            ("code_challenge_method", "S256"),
            ("resource", &issuer.resource),
        ]);
        let separator = if issuer.authorization_endpoint.contains('?') { '&' } else { '?' };
        let session = Session {
            access_token: String::new(),
            refresh_token: None,
            token_endpoint: issuer.token_endpoint.clone(),
            resource: issuer.resource.clone(),
            client_id,
            client_secret,
        };
        let url = format!("{}{separator}{query}", issuer.authorization_endpoint);
        Ok(Pending { url, state, verifier, redirect_uri: redirect_uri.into(), issuer, session })
    }
}

fn register(issuer: &Issuer, redirect_uri: &str) -> Result<(String, Option<String>)> {
    let Some(endpoint) = &issuer.registration_endpoint else {
        bail!(Diagnostic::error(format!("{} does not register clients", issuer.name)).help(
            "register a public client there whose redirect is http://127.0.0.1:PORT/callback, and \
             run `chapplin call` with `--client-id` and `--callback-port`; or send a token in a header"
        ));
    };
    let metadata = json!({
        "client_name": "chapplin",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    });
    let reply = fetch(endpoint, Some(("application/json", metadata.to_string())))?;
    let id =
        reply["client_id"].as_str().with_context(|| format!("{endpoint} gives no client ID"))?;
    Ok((id.to_owned(), reply["client_secret"].as_str().map(str::to_owned)))
}

impl Pending {
    /// Takes the parameters that the user has come back with.
    pub fn finish(self, answer: &HashMap<String, String>) -> Result<Session> {
        let get = |name| answer.get(name).map(String::as_str);
        let is_from_issuer = get("iss").map_or(!self.issuer.sends_iss, |it| it == self.issuer.name);
        if get("state") != Some(&self.state) || !is_from_issuer {
            bail!("the browser came back with an answer that is not from {}", self.issuer.name);
        }
        let Some(code) = get("code") else {
            let why = get("error_description").or(get("error")).unwrap_or("it sent no code");
            bail!("{} did not sign you in: {}", self.issuer.name, why.escape_debug());
        };
        self.session.request_tokens(&[
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.redirect_uri),
        ])
    }
}

impl Session {
    /// Gives `None` if the user must sign in again.
    pub fn refresh(&self) -> Result<Option<Self>> {
        let Some(token) = &self.refresh_token else { return Ok(None) };
        match self.request_tokens(&[("grant_type", "refresh_token"), ("refresh_token", token)]) {
            Err(error) if error.is::<InvalidGrant>() => Ok(None),
            other => other.map(Some),
        }
    }

    fn request_tokens(&self, grant: &[(&str, &str)]) -> Result<Self> {
        let secret = self.client_secret.as_deref().unwrap_or_default();
        let client = [
            ("client_id", &*self.client_id),
            ("client_secret", secret),
            ("resource", &self.resource),
        ];
        let form = encode(&[grant, &client].concat());
        let reply = fetch(&self.token_endpoint, Some(("application/x-www-form-urlencoded", form)))?;
        let access_token = text(&reply["access_token"]).to_owned();
        if access_token.is_empty() || !access_token.bytes().all(|c| c.is_ascii_graphic()) {
            bail!("{} gives no access token", self.token_endpoint);
        }
        let refresh_token = reply["refresh_token"].as_str().or(self.refresh_token.as_deref());
        Ok(Self { access_token, refresh_token: refresh_token.map(str::to_owned), ..self.clone() })
    }
}

/// Gets JSON, or posts a body of some media type for it.
fn fetch(url: &str, post: Option<(&str, String)>) -> Result<Value> {
    let uri = client::parse_url(url).map_err(|_| anyhow!("{url:?} is not a URL"))?;
    let agent = client::agent(&uri)?;
    let request = Request::builder().uri(uri).header("accept", "application/json");
    let request = match post {
        Some((kind, body)) => request.method("POST").header("content-type", kind).body(body)?,
        None => request.body(String::new())?,
    };
    let request = agent.configure_request(request).timeout_global(Some(TIMEOUT)).build();
    let mut response = agent.run(request).with_context(|| format!("cannot reach {url}"))?;
    let body = response.body_mut().with_config().limit(MAX_DOCUMENT).read_to_vec();
    let body = body.with_context(|| format!("cannot read the response of {url}"))?;
    let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
    if response.status().is_success() {
        return Ok(reply);
    }
    let why = reply["error_description"].as_str().or(reply["error"].as_str());
    let why = why.map(|why| format!(": {}", why.escape_debug())).unwrap_or_default();
    let message = format!("{url} answers {}{why}", response.status());
    match text(&reply["error"]) {
        "invalid_grant" | "invalid_client" => Err(anyhow!(message).context(InvalidGrant)),
        _ => Err(anyhow!(message)),
    }
}

/// Leaves out the parameters that are empty.
fn encode(parameters: &[(&str, &str)]) -> String {
    let present = parameters.iter().filter(|(_, value)| !value.is_empty());
    form_urlencoded::Serializer::new(String::new()).extend_pairs(present).finish()
}

fn digest(text: &str) -> String {
    BASE64.encode(ring::digest::digest(&SHA256, text.as_bytes()))
}

/// 256 random bits.
pub fn random_text() -> Result<String> {
    let mut bytes = [0; 32];
    SystemRandom::new().fill(&mut bytes).map_err(|_| anyhow!("the system gives no randomness"))?;
    Ok(BASE64.encode(bytes))
}

impl std::fmt::Display for InvalidGrant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the issuer refuses the sign-in")
    }
}
