//! The second half of a sign-in: the provider has sent the user back, and the host gets its code.

use std::time::Duration;

use axum::extract::RawQuery;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};

use super::authorize::{Pending, STEP_TIME};
use super::grant::Grant;
use super::page::{self, Page};
use super::parameters::{OAuthError, Parameters};
use super::routes::Site;
use super::seal::random_text;
use super::{Failure, after};
use crate::auth::oauth::digest;
use crate::store::now;

const CODE_TIME: Duration = Duration::from_secs(5 * 60);
/// For each user. A grant is kept for weeks, and a rule may let in anyone who makes an account.
const MAX_DAILY_SIGN_INS: u64 = 100;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const USED: Failure = Failure::Ended("this sign-in was already used");

pub(super) async fn finish(
    site: Site,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Result<Response, Page> {
    let query = Parameters::read(query.unwrap_or_default().as_bytes())?;
    let state = query.require("state")?;
    // Only the browser that gave consent has the cookie. A victim who is sent the provider's URL does not.
    let cookie = site.pending_cookie(state);
    let open = |sealed| site.authority.keys.pending.open::<Pending>(sealed, state);
    let pending = cookie.read(&headers).and_then(open);
    let pending = pending.filter(|it| it.request.expires_at > now()).ok_or_else(page::expired)?;

    let request = &pending.request;
    let url = match grant(&site, &pending, state, &query).await {
        Ok(code) => request.answer_url(&site, &[("code", &code)]),
        Err(Failure::Ended(why)) => {
            request.error_url(&site, &OAuthError::new("access_denied", why))
        }
        Err(failure) => request.error_url(&site, &failure.into()),
    };
    Ok((cookie.clear(), Redirect::to(&url)).into_response())
}

/// Learns who the user is, stores their grant if they may enter, and gives the code for it.
async fn grant(
    site: &Site,
    Pending { request, attempt }: &Pending,
    state: &str,
    query: &Parameters,
) -> Result<String, Failure> {
    let authority = &site.authority;
    let (provider, store) = (&authority.callback_provider, &authority.store);
    let code = match (query.get("code"), query.get("error")) {
        (_, Some("access_denied")) => {
            return Err(Failure::Ended("the provider did not allow access"));
        }
        (Some(code), None) => code,
        (_, error) => {
            let detail = query.get("error_description").unwrap_or_default();
            let error = error.unwrap_or("no code");
            return Err(format!("{} answers {error:.60?}: {detail:.300?}", provider.name).into());
        }
    };
    let used = format!("sign-in-state/{}", digest(state));
    if store.get::<bool>(&used).await?.is_some() {
        return Err(USED);
    }
    let mut grant = Grant {
        account: provider.redeem(code, query.get("iss"), &site.callback_url(), attempt).await?,
        client: request.client.clone(),
        client_name: request.client_name.clone(),
        redirect_uri: request.redirect_uri.clone(),
        code_challenge: request.code_challenge.clone(),
        scopes: request.scopes.clone(),
        generation: 0,
        retired: Vec::new(),
        locked_until: 0,
        expires_at: after(now(), CODE_TIME),
    };
    authority.admit(&mut grant).await?;
    let counter = format!("sign-in-count/{}", digest(&grant.account.subject));
    if store.count(&counter, DAY).await?.hits > MAX_DAILY_SIGN_INS {
        return Err(Failure::Ended("this account has signed in too often today"));
    }
    store.swap(&used, None, &true, STEP_TIME).await?.ok_or(USED)?;
    let id = random_text();
    authority.save(&id, None, &grant).await?;
    tracing::info!(subject = grant.account.subject, client = grant.client_name, "signed in");
    Ok(authority.keys.code.seal(&id, &site.address.url))
}
