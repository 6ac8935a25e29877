//! The pages that a person sees: the request for consent, and what went wrong. They run no script.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use super::authority::Authority;
use super::authorize::Request;
use super::parameters::OAuthError;
use super::redirect;
use super::routes::CONSENT_PATH;
use super::seal::random_text;

const STYLE: &str = include_str!("page.css");

pub(super) struct Page {
    status: StatusCode,
    /// Both are HTML.
    title: String,
    body: String,
}

/// `publisher` is the site of the client's metadata document, the only thing known of any client.
pub(super) fn consent(
    authority: &Authority,
    request: &Request,
    publisher: Option<&str>,
    sealed: &str,
) -> Page {
    let (client, server) = (escape(&request.client_name), escape(&authority.title));
    let provider = &authority.settings.provider;
    let provider_name = escape(&provider.name);
    let publisher = match publisher {
        Some(site) => format!("Published by <strong>{}</strong>", escape(site)),
        None => "It chose this name itself".into(),
    };
    let (destination, uri) = (destination(request), escape(&request.redirect_uri));
    let scopes = list("With the permissions", &request.scopes);
    let provider_scopes = list(&format!("The server asks {provider_name} for"), &provider.scopes);
    let body = format!(
        r#"<h1>Let <bdi>{client}</bdi> use <bdi>{server}</bdi> as you?</h1>
<dl>
<dt>App</dt><dd><bdi>{client}</bdi><small>{publisher}</small></dd>
<dt>Access goes to</dt><dd><strong>{destination}</strong><small>{uri}</small></dd>
{scopes}{provider_scopes}</dl>
<p>Allow this only if you have just asked that app to connect. Next, you sign in with {provider_name}.</p>
<form method="post" action="{CONSENT_PATH}">
<input type="hidden" name="request" value="{sealed}">
<button name="decision" value="deny">Cancel</button>
<button name="decision" value="allow" class="primary">Allow</button>
</form>"#
    );
    Page { status: StatusCode::OK, title: format!("Connect to {server}"), body }
}

/// `back` is a request whose redirect can be trusted to be its client's, with the URL that tells it.
pub(super) fn failure(error: &OAuthError, back: Option<(&Request, &str)>) -> Page {
    let mut reason = error.description.replace('`', "");
    if !error.description.starts_with('`')
        && let Some(first) = reason.get_mut(..1)
    {
        first.make_ascii_uppercase();
    }
    let next = match back {
        Some((request, url)) => {
            format!(r#"<a href="{}">Go back to {}</a>"#, escape(url), destination(request))
        }
        None => "Close this page, and connect again from your app.".into(),
    };
    let title = "Signing in did not work".to_owned();
    let body = format!("<h1>{title}</h1>\n<p>{}.</p>\n<p>{next}</p>", escape(&reason));
    // A 401 would need a challenge, for which a browser shows a password box.
    let status = Some(error.status()).filter(|status| *status != StatusCode::UNAUTHORIZED);
    Page { status: status.unwrap_or(StatusCode::BAD_REQUEST), title, body }
}

pub(super) fn expired() -> OAuthError {
    let description =
        "this sign-in has expired, was begun in another browser, or cookies are blocked";
    OAuthError::new("invalid_request", description)
}

fn destination(request: &Request) -> String {
    redirect::site(&request.redirect_uri).map_or("an app on this device".into(), |it| escape(&it))
}

fn list(term: &str, items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let items: Vec<_> =
        items.iter().map(|it| format!("<li><code>{}</code></li>", escape(it))).collect();
    format!("<dt>{term}</dt><dd><ul>{}</ul></dd>\n", items.concat())
}

fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.iter().fold(text.to_owned(), |text, (c, entity)| text.replace(*c, entity))
}

impl From<OAuthError> for Page {
    fn from(error: OAuthError) -> Self {
        failure(&error, None)
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let (Self { status, title, body }, nonce) = (self, random_text());
        // There is no `form-action`: Chrome would apply it to each redirect after the form, too.
        let policy = format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; base-uri 'none'; frame-ancestors 'none'"
        );
        let html = format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style nonce="{nonce}">{STYLE}</style>
<main>
{body}
</main>
</html>
"#
        );
        let headers =
            [(header::CONTENT_SECURITY_POLICY, policy), (header::X_FRAME_OPTIONS, "DENY".into())];
        (status, headers, Html(html)).into_response()
    }
}
