//! One request: its parameters and credentials, and sending it.

use reqwest::header::{ACCEPT, CONTENT_LENGTH, COOKIE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Url};
use serde::Serialize;
use serde_json::Value;

use super::auth::{Auth, Location};
use super::body::{self, Body, Field, Whole};
use super::encode::{self, Style, percent};
use super::{Api, Nullable, Response, variable};
use crate::{Error, Result, http_client};

/// A request that is being put together. Made by [`Api::request`].
///
/// A value that is `None` is left out. One that cannot be sent makes [`send`](Self::send) fail.
#[must_use]
pub struct Request {
    api: Api,
    method: Method,
    path: String,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    cookies: Vec<(String, String)>,
    body: Body,
    credentials: Credentials,
    error: Option<Error>,
}

#[derive(Default)]
pub(super) struct Credentials {
    is_chosen: bool,
    pub secrets: Vec<String>,
    /// The variables for want of which none were sent.
    pub unset: Vec<&'static str>,
}

impl Request {
    pub(super) fn new(api: Api, method: Method, path: &str) -> Self {
        Self {
            api,
            method,
            path: path.to_owned(),
            query: Vec::new(),
            headers: HeaderMap::new(),
            cookies: Vec::new(),
            body: Body::default(),
            credentials: Credentials::default(),
            error: None,
        }
    }

    /// Uses this base URL in place of the API's, unless the environment names one.
    pub fn server(&mut self, url: &'static str) {
        self.api.server = Some(url);
    }

    /// Fills `{name}` in the path. The value cannot lead to another route.
    pub fn path(&mut self, name: &str, value: impl Serialize) {
        self.path_as(name, value, Style::Simple);
    }

    /// As [`path`](Self::path), in a style.
    pub fn path_as(&mut self, name: &str, value: impl Serialize, style: Style) {
        let value = self.value(value);
        let text = encode::inline(name, &value, style, percent);
        // URL parsers resolve dot segments even when they are percent-encoded.
        if value.is_null() || matches!(text.as_str(), "" | "." | "..") {
            let rule = format!("`{name}` is part of the path, so it cannot be empty, `.` or `..`");
            self.fail(Error::invalid(rule));
        }
        self.path = self.path.replace(&format!("{{{name}}}"), &text);
    }

    /// Adds a parameter to the query.
    pub fn query(&mut self, name: &str, value: impl Serialize) {
        self.query_as(name, value, Style::FormExploded);
    }

    /// As [`query`](Self::query), in a style.
    pub fn query_as(&mut self, name: &str, value: impl Serialize, style: Style) {
        let value = self.value(value);
        self.query.extend(encode::pairs(name, &value, style, percent));
    }

    /// Sets a header.
    pub fn header(&mut self, name: &str, value: impl Serialize) {
        self.header_as(name, value, Style::Simple);
    }

    /// As [`header`](Self::header), in a style.
    pub fn header_as(&mut self, name: &str, value: impl Serialize, style: Style) {
        let value = self.value(value);
        if value.is_null() {
            return;
        }
        let text = encode::inline(name, &value, style, str::to_owned);
        match (HeaderName::try_from(name), HeaderValue::try_from(text)) {
            (Ok(name), Ok(value)) => drop(self.headers.insert(name, value)),
            (Err(_), _) => self.fail(Error::msg(format_args!("`{name}` is not a header's name"))),
            (_, Err(_)) => self.fail(Error::invalid(format_args!(
                "`{name}` is a header, so it cannot hold a line break or another control character"
            ))),
        }
    }

    /// Adds a cookie.
    pub fn cookie(&mut self, name: &str, value: impl Serialize) {
        self.cookie_as(name, value, Style::FormExploded);
    }

    /// As [`cookie`](Self::cookie), in a style.
    pub fn cookie_as(&mut self, name: &str, value: impl Serialize, style: Style) {
        let value = self.value(value);
        self.cookies.extend(encode::pairs(name, &value, style, percent));
    }

    /// Sets the body's media type, which decides how fields are written. The default is JSON.
    pub fn content_type(&mut self, media_type: &str) {
        self.body.media_type = Some(media_type.to_owned());
    }

    /// Sends a body even if it has no fields.
    pub fn require_body(&mut self) {
        self.body.required = true;
    }

    /// Adds a field to the body.
    pub fn field(&mut self, name: &str, value: impl Serialize) {
        let value = self.value(value);
        self.add_field(name, Some(value).filter(|it| !it.is_null()), None);
    }

    /// As [`field`](Self::field), in a style, for a form.
    pub fn field_as(&mut self, name: &str, value: impl Serialize, style: Style) {
        let value = self.value(value);
        self.add_field(name, Some(value).filter(|it| !it.is_null()), Some(style));
    }

    /// Adds a field to a JSON body that is sent even when it is null.
    pub fn nullable_field(&mut self, name: &str, value: Nullable<impl Serialize>) {
        let value = (!value.is_absent()).then(|| self.value(value));
        self.add_field(name, value, None);
    }

    /// Adds a file to a multipart body. `base64` is its contents, or a list of several files' contents,
    /// and `file_name` is likewise. Without a media type, the file's name decides it.
    pub fn file(
        &mut self,
        name: &str,
        base64: impl Serialize,
        file_name: impl Serialize,
        media_type: Option<&str>,
    ) {
        let (files, file_names) = (self.value(base64), self.value(file_name));
        let mut file_names = body::each(&file_names).iter();
        for base64 in body::each(&files).iter().filter_map(Value::as_str) {
            let file_name = file_names.next().and_then(Value::as_str);
            if let Err(error) = self.body.add_file(name, base64, file_name, media_type) {
                self.fail(error);
            }
        }
    }

    /// Sets the whole body. The entries of an object are added to any fields.
    pub fn body(&mut self, value: impl Serialize) {
        let value = self.value(value);
        self.body.whole = (!value.is_null()).then_some(Whole::Value(value));
    }

    /// Sets the whole body to bytes, which are given in base64.
    pub fn binary_body(&mut self, base64: impl Serialize) {
        let Value::String(base64) = self.value(base64) else { return };
        match body::decode("body", &base64) {
            Ok(bytes) => self.body.whole = Some(Whole::Bytes(bytes)),
            Err(error) => self.fail(error),
        }
    }

    /// Offers credentials that apply together. The first offer whose variables are all set is sent.
    /// With none, the request goes without, and a 401 or 403 names the variables.
    pub fn auth(&mut self, together: &[Auth]) {
        if self.credentials.is_chosen {
            return;
        }
        let Some(credentials) = together.iter().map(Auth::read).collect::<Option<Vec<_>>>() else {
            let unset = together.iter().filter(|auth| auth.read().is_none());
            return self.credentials.unset.extend(unset.map(|auth| auth.variable));
        };
        self.credentials = Credentials { is_chosen: true, ..Credentials::default() };
        for (auth, credential) in together.iter().zip(credentials) {
            match auth.location {
                Location::Header => self.header(auth.name, credential.value),
                Location::Query => self.query(auth.name, credential.value),
                // A session's cookie must go back exactly as the API set it.
                Location::Cookie => self.cookies.push((auth.name.to_owned(), credential.value)),
                Location::Field => self.field(auth.name, credential.value),
            }
            self.credentials.secrets.extend(credential.secrets);
        }
    }

    /// Sends the request. A status that is no success is an error for the model to read, with the
    /// start of the body.
    pub async fn send(mut self) -> Result<Response> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let url = self.url()?;
        if !self.cookies.is_empty() {
            self.headers.insert(COOKIE, encode::join(self.cookies, "; ").try_into()?);
        }
        let accept = HeaderValue::from_static("application/json, */*;q=0.8");
        self.headers.entry(ACCEPT).or_insert(accept);
        let changes_nothing = self.method.is_safe();
        let expects_body = matches!(self.method, Method::POST | Method::PUT | Method::PATCH);

        let client = http_client::shared()?;
        let request = client.request(self.method, url).headers(self.headers);
        let mut request = self.body.attach_to(request.timeout(self.api.timeout))?.build()?;
        if expects_body && request.body().is_none() {
            // Some gateways answer 411 without it.
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }
        // Boxed, so that it is compiled here once, and not in each tool.
        let exchange: futures::future::BoxFuture<_> = Box::pin(async move {
            let response = client.execute(request).await?;
            Response::read(response, self.api.max_response_bytes).await
        });
        match exchange.await {
            Ok(response) => response.check(&self.credentials, self.api.max_response_bytes),
            Err(error) => Err(unanswered(error, &self.api, changes_nothing)),
        }
    }

    fn url(&self) -> Result<Url> {
        let name = self.api.url_variable;
        let base = variable(name).or(self.api.server.map(str::to_owned)).ok_or_else(|| {
            Error::msg(format_args!("the API's address is unknown: set `{name}` for this server"))
        })?;
        let base = Url::parse(&base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = base.ok_or_else(|| {
            Error::msg(format_args!("`{name}` must be a URL that starts with http:// or https://"))
        })?;
        let (path, fixed_query) = self.path.split_once('?').unwrap_or((&self.path, ""));
        // Not `Url::join`, which would drop the base's own path.
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        let query = encode::join(self.query.clone(), "&");
        let parts = [url.query().unwrap_or_default(), fixed_query, &query];
        let query = parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|it| !it.is_empty()));
        Ok(url)
    }

    fn add_field(&mut self, name: &str, value: Option<Value>, style: Option<Style>) {
        self.body.fields.extend(value.map(|value| Field { name: name.to_owned(), value, style }));
    }

    fn value(&mut self, value: impl Serialize) -> Value {
        let mut value = serde_json::to_value(value).unwrap_or_else(|error| {
            self.fail(error.into());
            Value::Null
        });
        encode::shorten_whole_numbers(&mut value);
        value
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}

fn unanswered(error: reqwest::Error, api: &Api, changes_nothing: bool) -> Error {
    let (is_unsent, is_timeout) = (error.is_connect(), error.is_timeout());
    tracing::warn!(
        "a request to the API at `{}` failed: {}",
        api.url_variable,
        http_client::describe(error)
    );
    let what = match (is_unsent, is_timeout) {
        (true, _) => "the API could not be reached".to_owned(),
        (_, true) => format!("the API did not answer within {:?}", api.timeout),
        _ => "the API broke off its answer".to_owned(),
    };
    match is_unsent || changes_nothing {
        true => Error::msg(what),
        false => Error::msg(format_args!(
            "{what}. The change may have been made: check before trying again"
        )),
    }
}
