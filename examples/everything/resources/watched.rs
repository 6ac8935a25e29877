//! A resource to subscribe to. The tool `touch` announces a change.

use chapplin::prelude::*;

pub fn resource() -> Resource {
    define_resource("watched-resource", "test://watched-resource", read)
        .description("Something to watch")
        .mime_type("text/plain")
}

async fn read(_: (), _cx: Ctx) -> Result<Contents> {
    Ok(Contents::text("Watch this."))
}
