//! What a handler knows of its caller.

use chapplin::prelude::*;

#[derive(Serialize, JsonSchema)]
struct Output {
    subject: String,
    scopes: Vec<String>,
    /// The program that the token was issued to.
    client: Option<String>,
}

pub fn tool() -> Tool {
    define_tool("whoami", whoami)
        .description("Say who is signed in, and what they may do")
        .read_only()
}

async fn whoami(_: (), cx: Ctx) -> Result<Output> {
    let caller = cx.identity().ok_or(Error::msg("nobody is signed in"))?;
    let client = caller.claim("client_id").and_then(Value::as_str);
    Ok(Output {
        subject: caller.subject().to_owned(),
        scopes: caller.scopes().to_vec(),
        client: client.map(str::to_owned),
    })
}
