//! The playable page and the console, as built from the TypeScript beside this crate. The build is
//! committed, so compiling needs no Node.
//!
//! This crate serves the `throng` crate, and may change with any release.

use axum::{
    Router,
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};

/// Nothing from other hosts, no inline script, and no other site's frame.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";

#[derive(rust_embed::Embed)]
#[folder = "dist"]
struct Built;

pub fn playable_page() -> Router {
    page("play")
}

pub fn console() -> Router {
    page("console")
}

fn page(folder: &'static str) -> Router {
    Router::new()
        .route("/", get(async move || file(folder, "index.html")))
        .route("/{file}", get(async move |Path(name): Path<String>| file(folder, &name)))
}

fn file(folder: &str, name: &str) -> Response {
    let Some(file) = Built::get(&format!("{folder}/{name}")) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, file.data.clone()).into_response()
}
