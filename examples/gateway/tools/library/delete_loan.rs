// DELETE /books/{id}/loan

use chapplin::api::Method;
use chapplin::prelude::*;
use serde_json::Map;

use super::client::API;

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(range(min = 1))]
    id: i64,
}

pub fn tool() -> Tool {
    define_tool("library_delete_loan", run)
        .title("Return a book")
        .description("Return a book. Return a borrowed book to the shelf.")
        .destructive(true)
        .idempotent()
        .open_world(true)
}

async fn run(input: Input, _cx: Ctx) -> Result<Reply<Map<String, Value>>> {
    let mut request = API.request(Method::DELETE, "/books/{id}/loan");
    request.path("id", input.id);
    Ok(request.send().await?.into_json_reply())
}
