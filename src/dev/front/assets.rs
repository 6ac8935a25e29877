//! The dev page's files, which are built into the CLI.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::assets::DEVTOOLS;

pub async fn page() -> Response {
    let unframed = [(header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")];
    (unframed, file("index.html")).into_response()
}

/// No document is served here: the sandbox must never run on the origin that may use the API.
pub async fn page_file(Path(path): Path<String>) -> Response {
    if path.ends_with(".html") {
        return StatusCode::NOT_FOUND.into_response();
    }
    file(&path)
}

pub async fn sandbox_file(Path(path): Path<String>) -> Response {
    if !path.starts_with("sandbox") {
        return StatusCode::NOT_FOUND.into_response();
    }
    file(&path)
}

fn file(path: &str) -> Response {
    let Some(file) = DEVTOOLS.get_file(path) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let media_type = match file.path().extension().and_then(|it| it.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "no-cache"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, file.contents()).into_response()
}
