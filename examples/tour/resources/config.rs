//! A resource: data that a client reads by its URI.

use chapplin::prelude::*;

#[derive(Serialize)]
struct Settings {
    theme: &'static str,
    language: &'static str,
    version: &'static str,
}

pub fn resource() -> Resource {
    define_resource("app-config", "config://app/settings", read)
        .title("Settings")
        .description("The application's settings")
        .mime_type("application/json")
}

async fn read(_: (), _cx: Ctx) -> Result<Contents> {
    Contents::json(&Settings {
        theme: "system",
        language: "en",
        version: env!("CARGO_PKG_VERSION"),
    })
}
