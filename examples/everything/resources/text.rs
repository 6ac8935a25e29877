//! Text.

use chapplin::prelude::*;

pub fn resource() -> Resource {
    define_resource("static-text", "test://static-text", read)
        .description("Some text")
        .mime_type("text/plain")
}

async fn read(_: (), _cx: Ctx) -> Result<Contents> {
    Ok(Contents::text(
        "This is the content of the static text resource.",
    ))
}
