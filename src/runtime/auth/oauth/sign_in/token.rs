//! The token endpoint, and revocation (RFC 7009).

use axum::Json;
use axum::body::Bytes;
use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::authority::AccessToken;
use super::grant::Grant;
use super::parameters::{OAuthError, Parameters};
use super::renewal::Renewal;
use super::routes::Site;
use super::{Failure, after};
use crate::auth::oauth::digest;
use crate::store::{Record, now};

pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

/// It is sealed with its audience as the binding.
#[derive(Serialize, Deserialize)]
struct RefreshToken {
    grant: String,
    generation: u64,
}

pub(super) async fn issue(
    site: Site,
    headers: HeaderMap,
    form: Bytes,
) -> Result<Json<Value>, OAuthError> {
    let (authority, form) = (&site.authority, Parameters::read(&form)?);
    let grant_type = form.require("grant_type")?;
    if !GRANT_TYPES.contains(&grant_type) {
        let description = "`grant_type` must be `authorization_code` or `refresh_token`";
        return Err(OAuthError::new("unsupported_grant_type", description));
    }
    let client = authority.authenticate_client(&headers, &form)?;
    form.check_resource(&site.address.url)?;
    let (id, grant) = match grant_type {
        "authorization_code" => redeem(&site, &client, &form).await?,
        _ => refresh(&site, &client, form.require("refresh_token")?).await?,
    };

    let (keys, lifetime) = (&authority.keys, authority.settings.token_lifetime);
    let scopes = form.scopes_among(&grant.scopes, &authority.settings.resource);
    let access = AccessToken { grant: id.clone(), scopes, expires_at: after(now(), lifetime) };
    let refresh = RefreshToken { grant: id, generation: grant.generation };
    Ok(Json(json!({
        "access_token": keys.access.seal(&access, &site.address.url),
        "token_type": "Bearer",
        "expires_in": lifetime.as_secs(),
        "refresh_token": keys.refresh.seal(&refresh, &site.address.url),
        "scope": access.scopes.join(" "),
    })))
}

async fn redeem(
    site: &Site,
    client: &str,
    form: &Parameters,
) -> Result<(String, Grant), OAuthError> {
    let authority = &site.authority;
    let (code, verifier) = (form.require("code")?, form.require("code_verifier")?);
    let id = authority.keys.code.open::<String>(code, &site.address.url);
    let id = id.ok_or(Failure::Ended("the code is not one of this server's"))?;
    let Record { value: mut grant, version } = load_for(site, client, &id).await?;
    if !(43..=128).contains(&verifier.len()) || digest(verifier) != grant.code_challenge {
        return Err(Failure::Ended("`code_verifier` does not match the challenge").into());
    }
    if form.get("redirect_uri").is_some_and(|uri| uri != grant.redirect_uri) {
        return Err(
            Failure::Ended("`redirect_uri` is not the one that the code was sent to").into()
        );
    }
    if grant.generation == 0 {
        authority.rotate(&mut grant);
        if authority.save(&id, Some(version), &grant).await?.is_some() {
            return Ok((id, grant));
        }
    }
    Err(reused(site, &id, &grant, "the code was already used").await.into())
}

async fn refresh(site: &Site, client: &str, token: &str) -> Result<(String, Grant), Failure> {
    let (authority, arrived) = (&site.authority, now());
    let token = authority.keys.refresh.open::<RefreshToken>(token, &site.address.url);
    let RefreshToken { grant: id, generation } =
        token.ok_or(Failure::Ended("the refresh token is not one of this server's"))?;
    load_for(site, client, &id).await?;
    let grant = authority.renew(&id, Renewal::Refresh(generation)).await?;
    // The token is retired by now, whether by this request or by an earlier one.
    let grace = authority.settings.refresh_grace;
    if grant.retired.iter().any(|&(it, used)| it == generation && after(used, grace) >= arrived) {
        return Ok((id, grant));
    }
    Err(reused(site, &id, &grant, "the refresh token was already used").await)
}

/// Two parties hold the same credential, and nothing tells which is the thief: both lose the sign-in.
async fn reused(site: &Site, id: &str, grant: &Grant, why: &'static str) -> Failure {
    tracing::warn!(subject = grant.account.subject, "ended a sign-in: {why}");
    site.authority.end(id).await.err().unwrap_or(Failure::Ended(why))
}

async fn load_for(site: &Site, client: &str, id: &str) -> Result<Record<Grant>, Failure> {
    let record = Some(site.authority.load(id).await?).filter(|it| it.value.client == client);
    record.ok_or(Failure::Ended("the sign-in is another client's"))
}

/// Either kind of token ends the whole sign-in. One that is already dead is no error.
pub(super) async fn revoke(site: Site, headers: HeaderMap, form: Bytes) -> Result<(), OAuthError> {
    let (authority, form) = (&site.authority, Parameters::read(&form)?);
    let client = authority.authenticate_client(&headers, &form)?;
    let (keys, token, audience) = (&authority.keys, form.require("token")?, &site.address.url);
    let id = (keys.refresh.open::<RefreshToken>(token, audience).map(|it| it.grant))
        .or_else(|| keys.access.open::<AccessToken>(token, audience).map(|it| it.grant));
    let Some(id) = id else { return Ok(()) };
    match load_for(&site, &client, &id).await {
        Ok(_) => Ok(authority.end(&id).await?),
        Err(Failure::Ended(_)) => Ok(()),
        Err(failure) => Err(failure.into()),
    }
}
