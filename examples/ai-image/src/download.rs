//! Plain HTTP downloads, for clients that would rather pass on a link than upload the bytes.

use chapplin::axum::extract::Path;
use chapplin::axum::http::{StatusCode, header};
use chapplin::axum::response::{IntoResponse, Response};
use chapplin::axum::routing::{MethodRouter, get};
use chapplin::{Ctx, tracing};
use reqwest::Url;

use crate::image::{Image, ImageId};
use crate::store::Store;

pub const PATH: &str = "/images/{file}";

/// Where other machines reach this server.
pub struct PublicUrl(Url);

impl PublicUrl {
    /// The path of `url` ends in a slash.
    pub fn new(url: Url) -> Self {
        Self(url)
    }

    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }
}

/// The image's link, if one would work: over stdio, nothing listens for it.
pub fn url(cx: &Ctx, image: &Image) -> Option<String> {
    let PublicUrl(base) = cx.state().ok()?;
    let over_http = cx.uri().is_some();
    over_http.then(|| format!("{base}images/{}.{}", image.id, image.format.extension()))
}

pub fn route(store: Store) -> MethodRouter {
    get(async move |Path(file): Path<String>| download(&store, &file).await)
}

async fn download(store: &Store, file: &str) -> Response {
    let not_found = (StatusCode::NOT_FOUND, "there is no such image");
    let (id, extension) = file.split_once('.').unwrap_or_default();
    let Some(id) = ImageId::parse(id) else {
        return not_found.into_response();
    };
    let headers = |image: &Image| {
        [
            (header::CONTENT_TYPE, image.format.mime_type()),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (
                header::CACHE_CONTROL,
                "private, max-age=31536000, immutable",
            ),
        ]
    };
    match store.read(id).await {
        Ok(Some((image, bytes))) if image.format.extension() == extension => {
            (headers(&image), bytes).into_response()
        }
        Ok(_) => not_found.into_response(),
        Err(error) => {
            tracing::error!("{error:#}");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}
