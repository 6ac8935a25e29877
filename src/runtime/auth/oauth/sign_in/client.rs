//! Our clients, the hosts: registering one (RFC 7591), finding one by its ID, and authenticating one.

use axum::Json;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_general_category::{GeneralCategory, get_general_category};

use super::authority::Authority;
use super::parameters::{OAuthError, Parameters};
use super::routes::Site;
use super::seal::random_text;
use super::{redirect, token};
use crate::auth::oauth::digest;
use crate::auth::oauth::token::strings;
use crate::store::now;

pub(super) const AUTH_METHODS: [&str; 3] = ["none", "client_secret_post", "client_secret_basic"];
const MAX_NAME: usize = 60;
/// A client ID holds its redirects, and must fit in a URL.
const MAX_ID: usize = 2048;

/// A registered client's ID is this, sealed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    /// What it calls itself, which proves nothing.
    pub name: String,
    pub redirect_uris: Vec<String>,
    /// The digest of its secret, if it asked for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

impl Client {
    /// Reads a registration request or a metadata document.
    pub fn from_metadata(metadata: &Value) -> Self {
        // Invisible characters could reorder the consent page's own words.
        let is_visible = |c: &char| {
            !matches!(get_general_category(*c), GeneralCategory::Control | GeneralCategory::Format)
        };
        let name = metadata["client_name"].as_str().unwrap_or_default();
        let name: String = name.trim().chars().filter(is_visible).take(MAX_NAME).collect();
        Self {
            name: if name.trim().is_empty() { "An unnamed app".into() } else { name },
            redirect_uris: strings(&metadata["redirect_uris"]).map(str::to_owned).collect(),
            secret: None,
        }
    }

    /// The redirect to use, given the one that a request names.
    pub fn redirect_for<'a>(&'a self, asked: Option<&'a str>) -> Option<&'a str> {
        let asked = match (asked, &self.redirect_uris[..]) {
            (Some(asked), _) => asked,
            (None, [only]) => only,
            (None, _) => return None,
        };
        self.redirect_uris.iter().any(|it| redirect::matches(it, asked)).then_some(asked)
    }
}

pub(super) async fn register(
    site: Site,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    let invalid = |why| OAuthError::new("invalid_client_metadata", why);
    let metadata = serde_json::from_slice(&body).ok().filter(Value::is_object);
    let metadata = metadata.ok_or_else(|| invalid("the body must be a JSON object"))?;
    let mut client = Client::from_metadata(&metadata);
    let uris = &client.redirect_uris;
    if uris.is_empty() || uris.iter().any(|uri| redirect::parse(uri).is_none()) {
        return Err(OAuthError::new(
            "invalid_redirect_uri",
            "`redirect_uris` must list URLs with https, or http on loopback, each of at most 512 \
             bytes and with no fragment",
        ));
    }
    // The response tells a client that asked for another method to use none.
    let method = metadata["token_endpoint_auth_method"].as_str();
    let method = method.filter(|it| AUTH_METHODS.contains(it)).unwrap_or("none");
    let secret = (method != "none").then(random_text);
    client.secret = secret.as_deref().map(digest);
    let id = site.authority.keys.client.seal(&client, "");
    if id.len() > MAX_ID {
        return Err(invalid("`redirect_uris` is too long: list fewer"));
    }
    let mut registered = json!({
        "client_id": id,
        "client_id_issued_at": now() / 1000,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": token::GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if let Some(secret) = secret {
        registered["client_secret"] = secret.into();
        registered["client_secret_expires_at"] = 0.into();
    }
    Ok((StatusCode::CREATED, Json(registered)))
}

impl Authority {
    pub async fn find_client(&self, id: &str) -> Result<Client, OAuthError> {
        if !self.is_document(id) {
            return self.registered_client(id);
        }
        self.documents.client(id).await.map_err(|why| {
            OAuthError::new("invalid_client", format!("the app's metadata document {why}"))
        })
    }

    /// The digest of the ID of the client that sent a request to the token or revocation endpoint.
    pub fn authenticate_client(
        &self,
        headers: &HeaderMap,
        form: &Parameters,
    ) -> Result<String, OAuthError> {
        let basic = basic_credentials(headers);
        let (id, secret) = match &basic {
            Some((id, secret)) => (&**id, Some(&**secret)),
            None => (form.require("client_id")?, form.get("client_secret")),
        };
        // A client with a document is public: PKCE and rotation protect it.
        if !self.is_document(id)
            && let Some(expected) = self.registered_client(id)?.secret
            && secret.map(digest) != Some(expected)
        {
            return Err(OAuthError::new(
                "invalid_client",
                "the client's secret is missing or wrong",
            ));
        }
        Ok(digest(id))
    }

    pub fn is_document(&self, id: &str) -> bool {
        self.settings.client_documents && id.contains("://")
    }

    fn registered_client(&self, id: &str) -> Result<Client, OAuthError> {
        let unknown =
            "the app is not registered here: remove this server from it, and add it again";
        self.keys.client.open(id, "").ok_or_else(|| OAuthError::new("invalid_client", unknown))
    }
}

fn basic_credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair =
        STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"));
    let pair = String::from_utf8(pair?).ok()?;
    // Our secrets have no colon, and not every client escapes those of an ID that is a URL.
    let (id, secret) = pair.rsplit_once(':')?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(id), decode(secret)))
}
