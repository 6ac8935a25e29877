//! GitHub, which has no ID token: its API says who a user is.

use axum::http::StatusCode;
use serde_json::Value;

use super::{Account, Endpoints, Failure, Provider, REVOKED};
use crate::auth::oauth::url::{identifier_url, setting_url};
use crate::{Object, ServerError};

pub(super) struct GitHub {
    pub endpoints: Endpoints,
    api: String,
}

impl GitHub {
    pub fn new(url: &str) -> Result<Self, ServerError> {
        let api = match identifier_url("provider", url)?.host().unwrap_or_default() {
            host if host == "github.com" || host.ends_with(".ghe.com") => {
                format!("https://api.{host}")
            }
            _ => format!("{url}/api/v3"),
        };
        let endpoints = Endpoints {
            authorization: setting_url("provider", &format!("{url}/login/oauth/authorize"))?,
            token: setting_url("provider", &format!("{url}/login/oauth/access_token"))?,
            userinfo: None,
            secret_in_body: true,
            scopes: Vec::new(),
            parameters: Vec::new(),
        };
        Ok(Self { endpoints, api })
    }

    pub async fn describe(
        &self,
        provider: &Provider,
        account: &mut Account,
    ) -> Result<(), Failure> {
        let user = self.get(provider, account, "/user").await?;
        let id = user["id"].as_u64().ok_or_else(|| format!("{}/user gives no `id`", self.api))?;
        let claims = ["id", "login", "name", "email", "avatar_url"].into_iter();
        let claims = claims.map(|name| (name.to_owned(), user[name].clone()));
        let mut profile: Object = claims.filter(|(_, value)| !value.is_null()).collect();

        let asks_for = |names: &[&str]| provider.scopes.iter().any(|it| names.contains(&&**it));
        if asks_for(&["user", "user:email"]) {
            let emails = self.get(provider, account, "/user/emails?per_page=100").await?;
            if let Some(primary) = items(&emails).find(|email| email["primary"] == true) {
                profile.insert("email".into(), primary["email"].clone());
                profile.insert("email_verified".into(), (primary["verified"] == true).into());
            }
        }
        if asks_for(&["read:org", "write:org", "admin:org"]) {
            let orgs = self.get(provider, account, "/user/orgs?per_page=100").await?;
            profile.insert("orgs".into(), items(&orgs).map(|org| org["login"].clone()).collect());
        }
        (account.subject, account.profile) = (id.to_string(), Some(profile));
        Ok(())
    }

    async fn get(
        &self,
        provider: &Provider,
        account: &Account,
        path: &str,
    ) -> Result<Value, Failure> {
        let url = format!("{}{path}", self.api);
        let uri = url.parse().map_err(|_| format!("{url} is not a URL"))?;
        let reply = provider.get_as(&uri, account).await?;
        match reply.status {
            StatusCode::OK => Ok(reply.body),
            StatusCode::UNAUTHORIZED => Err(REVOKED),
            // A 403 may be a rate limit, which must not sign anyone out.
            status @ (StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) if path.contains("emails") => {
                let advice = "a GitHub App needs the account permission Email addresses";
                Err(format!("{url} answers {status}: {advice}").into())
            }
            status => Err(format!("{url} answers {status}").into()),
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_github_has_its_api_elsewhere() {
        for (url, api) in [
            ("https://github.com", "https://api.github.com"),
            ("https://acme.ghe.com", "https://api.acme.ghe.com"),
            ("https://git.example.test", "https://git.example.test/api/v3"),
        ] {
            assert_eq!(GitHub::new(url).unwrap().api, api);
        }
    }
}
