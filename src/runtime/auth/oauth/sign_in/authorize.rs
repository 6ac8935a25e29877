//! The first half of a sign-in: checking a host's request, and asking its user for consent.
//!
//! The provider knows only one client, us, and may not ask its user twice. So we ask for each of our
//! clients, every time: otherwise a stranger's client could collect a code with a single link.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::RawQuery;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};

use super::cookie::Cookie;
use super::page::{self, Page};
use super::parameters::{OAuthError, Parameters};
use super::provider::Attempt;
use super::routes::{CALLBACK_PATH, Site};
use super::seal::random_text;
use super::{after, redirect};
use crate::auth::oauth::digest;
use crate::store::now;

/// How long a user has for the consent page, and then for the provider.
pub(super) const STEP_TIME: Duration = Duration::from_secs(15 * 60);
/// Browsers drop a cookie of more than 4,096 bytes, and [`Pending`] adds to the request.
const MAX_SEALED_REQUEST: usize = 3600;

/// A host's authorization request, once it is checked.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// The digest of the client's ID.
    pub client: String,
    pub client_name: String,
    pub redirect_uri: String,
    pub state: Option<String>,
    pub code_challenge: String,
    pub scopes: Vec<String>,
    pub expires_at: i64,
}

/// A request that the user has approved. It waits in a cookie, sealed with the attempt's `state`.
#[derive(Serialize, Deserialize)]
pub(super) struct Pending {
    pub request: Request,
    pub attempt: Attempt,
}

pub(super) async fn ask(
    site: Site,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Result<Response, Page> {
    let authority = &site.authority;
    let query = Parameters::read(query.unwrap_or_default().as_bytes())?;
    let client_id = query.require("client_id")?;
    let client = authority.find_client(client_id).await?;
    let redirect_uri = client.redirect_for(query.get("redirect_uri")).ok_or_else(|| {
        OAuthError::new("invalid_request", "`redirect_uri` is not one that the app has registered")
    })?;
    let resource = &authority.settings.resource;
    let request = Request {
        client: digest(client_id),
        client_name: client.name.clone(),
        redirect_uri: redirect_uri.to_owned(),
        state: query.get("state").map(str::to_owned),
        code_challenge: query.get("code_challenge").unwrap_or_default().to_owned(),
        scopes: query.scopes_among(&resource.advertised, resource),
        expires_at: after(now(), STEP_TIME),
    };

    // The form opens only with this cookie, so another site cannot post one that it fetched for itself.
    // An earlier value is kept, so that two tabs can be open.
    let cookie = Cookie::named(&site, "consent");
    let browser = cookie.read(&headers).filter(|it| is_256_bits(it));
    let browser = browser.map_or_else(random_text, str::to_owned);
    let sealed = authority.keys.consent.seal(&request, &browser);
    if let Err(error) = check(&site, &query, &sealed) {
        let back = request.error_url(&site, &error);
        // Anyone can register a redirect, so going there unasked would make this an open redirector.
        return match redirect::is_known(redirect_uri) {
            true => Ok(Redirect::to(&back).into_response()),
            false => Err(page::failure(&error, Some((&request, &back)))),
        };
    }
    let publisher = authority.is_document(client_id).then(|| redirect::site(client_id)).flatten();
    let page = page::consent(authority, &request, publisher.as_deref(), &sealed);
    Ok((cookie.set(&browser, STEP_TIME), page).into_response())
}

fn check(site: &Site, query: &Parameters, sealed: &str) -> Result<(), OAuthError> {
    if query.require("response_type")? != "code" {
        return Err(OAuthError::new("unsupported_response_type", "`response_type` must be `code`"));
    }
    if query.get("code_challenge_method") != Some("S256")
        || !query.get("code_challenge").is_some_and(is_256_bits)
    {
        return Err(OAuthError::new("invalid_request", "PKCE with the method S256 is required"));
    }
    if sealed.len() > MAX_SEALED_REQUEST {
        return Err(OAuthError::new("invalid_request", "`state` is too long"));
    }
    query.check_resource(&site.address.url)
}

fn is_256_bits(text: &str) -> bool {
    text.len() == 43 && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
}

pub(super) async fn decide(site: Site, headers: HeaderMap, form: Bytes) -> Result<Response, Page> {
    let (authority, form) = (&site.authority, Parameters::read(&form)?);
    let (sealed, browser) =
        (form.require("request")?, Cookie::named(&site, "consent").read(&headers));
    let request = browser.and_then(|it| authority.keys.consent.open::<Request>(sealed, it));
    let mut request = request.filter(|it| it.expires_at > now()).ok_or_else(page::expired)?;
    if form.get("decision") != Some("allow") {
        let denied = OAuthError::new("access_denied", "the user did not allow access");
        return Ok(Redirect::to(&request.error_url(&site, &denied)).into_response());
    }

    let (state, attempt) = (random_text(), Attempt::new());
    let callback = site.callback_url();
    let url = match authority.settings.provider.authorization_url(&callback, &state, &attempt).await
    {
        Ok(url) => url,
        Err(failure) => return Err(request.failure_page(&site, &failure.into())),
    };
    request.expires_at = after(now(), STEP_TIME);
    let pending = authority.keys.pending.seal(&Pending { request, attempt }, &state);
    Ok((site.pending_cookie(&state).set(&pending, STEP_TIME), Redirect::to(&url)).into_response())
}

impl Site {
    pub fn callback_url(&self) -> String {
        format!("{}{CALLBACK_PATH}", self.address.origin)
    }

    /// Each sign-in has a cookie of its own, so that several can be under way in one browser.
    pub fn pending_cookie(&self, state: &str) -> Cookie {
        Cookie::named(self, &format!("pending-{}", &digest(state)[..8]))
    }
}

impl Request {
    /// The client's redirect, with `answer`, its own `state`, and our name (RFC 9207).
    pub fn answer_url(&self, site: &Site, answer: &[(&str, &str)]) -> String {
        let mut parameters = answer.to_vec();
        parameters.extend(self.state.as_deref().map(|state| ("state", state)));
        parameters.push(("iss", &site.address.origin));
        redirect::with_query(&self.redirect_uri, &parameters)
    }

    pub fn error_url(&self, site: &Site, error: &OAuthError) -> String {
        self.answer_url(site, &[("error", error.code), ("error_description", &error.description)])
    }

    pub fn failure_page(&self, site: &Site, error: &OAuthError) -> Page {
        page::failure(error, Some((self, &self.error_url(site, error))))
    }
}
