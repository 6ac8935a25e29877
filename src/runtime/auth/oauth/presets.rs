//! The providers that can be the issuer: how each names things, and what to set there.

use super::OAuth;
use super::claims::Claims;
use crate::ServerError;

/// What is particular to a provider. Each piece of advice completes a message in the log.
pub(super) struct Preset {
    /// How to let hosts become clients.
    pub registration: &'static str,
    /// How to get this server's URL into tokens.
    pub audience: &'static str,
    /// How to get tokens signed with a published key.
    pub keys: &'static str,
    /// How to add a scope, if the provider's metadata lists all that it has.
    pub scopes: Option<&'static str>,
    /// Refuses a token that the provider issues for something else. It runs before the other rules.
    pub check: fn(&Claims) -> Result<(), &'static str>,
}

pub(super) const GENERIC: Preset = Preset {
    registration: "turn one of them on, enter a client ID in each host, or use `SignIn`",
    audience: "have the issuer put this server's URL in `aud`, or name its own with `audience`",
    keys: "have the issuer sign its tokens with an asymmetric key",
    scopes: None,
    check: |_| Ok(()),
};

const ENTRA: Preset = Preset {
    registration: "register each host as an application in Entra and enter its client ID in the \
                   host, or use `SignIn::oidc`",
    audience: "in Entra, make this server's URL the Application ID URI of the registration whose \
               client ID the code names",
    check: |claims| {
        if claims.get("ver") == "1.0" {
            return Err("is of version 1: set `requestedAccessTokenVersion` to 2 in the manifest \
                        of the application in Entra");
        }
        claims.has("scp").then_some(()).ok_or("has no `scp`, so is not a user's access token")
    },
    ..GENERIC
};

const AUTH0: Preset = Preset {
    registration: "in Auth0's tenant settings, turn on Dynamic Client Registration",
    audience: "in Auth0, make an API whose identifier is this server's URL, and turn on the \
               Resource Parameter Compatibility Profile in the tenant settings",
    ..GENERIC
};

const KEYCLOAK: Preset = Preset {
    registration: "in Keycloak, allow anonymous client registration for the hosts that you trust",
    audience: "in Keycloak, add an Audience mapper to a default client scope, with this server's \
               URL as its Included Custom Audience",
    scopes: Some("in Keycloak, add a client scope of that name"),
    ..GENERIC
};

const CLERK: Preset = Preset {
    registration: "in Clerk's settings for OAuth applications, turn on dynamic client registration",
    audience: "in Clerk's settings for OAuth applications, turn on `aud_claim_enabled`",
    ..GENERIC
};

const SUPABASE: Preset = Preset {
    registration: "in Supabase's OAuth Server settings, allow dynamic client registration",
    audience: "in Supabase, have the Custom Access Token hook set `aud` to this server's URL",
    keys: "in Supabase, move from the shared JWT secret to asymmetric JWT signing keys",
    scopes: Some("Supabase has a fixed list of scopes, so check a claim instead"),
    check: |claims| {
        if !claims.has("client_id") {
            return Err("has no `client_id`, so is the session of an app and not for a host");
        }
        (claims.get("is_anonymous") != true).then_some(()).ok_or("is an anonymous user's")
    },
};

const WORKOS: Preset = Preset {
    registration: "in WorkOS's Connect configuration, turn on Client ID Metadata Document or \
                   Dynamic Client Registration",
    audience: "in WorkOS's Connect configuration, add this server's URL as a resource indicator",
    ..GENERIC
};

/// In each preset, `resource` is the public URL of this server's `/mcp`, as in [`OAuth::new`].
impl OAuth {
    /// Microsoft Entra ID. `tenant` is the directory's ID, and `client_id` that of the registration
    /// whose Application ID URI is `resource`. Name scopes as tokens do, without that URI.
    pub fn entra(tenant: &str, client_id: &str, resource: &str) -> Result<Self, ServerError> {
        for (what, id) in [("tenant", tenant), ("client", client_id)] {
            if id.len() != 36 || !id.bytes().all(|c| c.is_ascii_hexdigit() || c == b'-') {
                return Err(ServerError::new(format!(
                    "the Entra {what} ID is `{id}`, but must be a GUID: copy it from the overview \
                     of the application's registration"
                )));
            }
        }
        let tenant = format!("https://login.microsoftonline.com/{}", tenant.to_ascii_lowercase());
        let mut oauth = Self::preset(&ENTRA, &format!("{tenant}/v2.0"), resource)?;
        // Only this version of the endpoints advertises PKCE. Its tokens still name `v2.0`.
        oauth.advertised_issuer = format!("{tenant}/oauth21/2026-08");
        oauth.resource.scope_prefix = format!("{}/", resource.trim_end_matches('/'));
        Ok(oauth.audience(client_id.to_ascii_lowercase()))
    }

    /// Auth0, by the tenant's domain, such as `example.eu.auth0.com`.
    pub fn auth0(domain: &str, resource: &str) -> Result<Self, ServerError> {
        Self::preset(&AUTH0, &(base_url(domain) + "/"), resource)
    }

    /// Keycloak, by the realm's URL, such as `https://sso.example.com/realms/staff`.
    pub fn keycloak(realm_url: &str, resource: &str) -> Result<Self, ServerError> {
        if !realm_url.contains("/realms/") {
            return Err(ServerError::new(format!(
                "the Keycloak realm is `{realm_url}`, but must be like \
                 `https://sso.example.com/realms/staff`"
            )));
        }
        Self::preset(&KEYCLOAK, &base_url(realm_url), resource)
    }

    /// Clerk, by the Frontend API URL, such as `https://clerk.example.com`.
    pub fn clerk(frontend_api_url: &str, resource: &str) -> Result<Self, ServerError> {
        Self::preset(&CLERK, &base_url(frontend_api_url), resource)
    }

    /// Supabase, by the project's URL, such as `https://abcdefgh.supabase.co`.
    ///
    /// Supabase gives every token the audience `authenticated`, so this accepts the tokens of all of the
    /// project's OAuth clients. See [`OAuth::resource_audience_only`].
    pub fn supabase(project_url: &str, resource: &str) -> Result<Self, ServerError> {
        let issuer = format!("{}/auth/v1", base_url(project_url).trim_end_matches("/auth/v1"));
        Ok(Self::preset(&SUPABASE, &issuer, resource)?.audience("authenticated"))
    }

    /// WorkOS, by the AuthKit domain, such as `example.authkit.app`.
    pub fn workos(authkit_domain: &str, resource: &str) -> Result<Self, ServerError> {
        Self::preset(&WORKOS, &base_url(authkit_domain), resource)
    }

    fn preset(preset: &'static Preset, issuer: &str, resource: &str) -> Result<Self, ServerError> {
        Ok(Self { preset, ..Self::new(issuer, resource)? })
    }
}

/// Dashboards show a domain with or without its scheme and its last slash.
fn base_url(domain: &str) -> String {
    let scheme = if domain.contains("://") { "" } else { "https://" };
    format!("{scheme}{}", domain.trim().trim_end_matches('/'))
}
