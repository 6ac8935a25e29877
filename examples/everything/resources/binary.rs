//! Bytes.

use chapplin::prelude::*;

use crate::fixtures::PIXEL;

pub fn resource() -> Resource {
    define_resource("static-binary", "test://static-binary", read)
        .description("One red pixel")
        .mime_type("image/png")
}

async fn read(_: (), _cx: Ctx) -> Result<Contents> {
    Ok(Contents::blob(PIXEL))
}
