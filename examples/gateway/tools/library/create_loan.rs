// POST /books/{id}/loan

use chapplin::api::Method;
use chapplin::prelude::*;
use serde_json::Map;

use super::client::API;

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(range(min = 1))]
    id: i64,
    /// Who borrows it.
    #[schemars(length(min = 1))]
    reader: String,
}

pub fn tool() -> Tool {
    define_tool("library_create_loan", run)
        .title("Lend a book")
        .description("Lend a book to a reader.")
        .destructive(false)
        .open_world(true)
}

async fn run(input: Input, _cx: Ctx) -> Result<Reply<Map<String, Value>>> {
    let mut request = API.request(Method::POST, "/books/{id}/loan");
    request.path("id", input.id);
    request.field("reader", input.reader);
    Ok(request.send().await?.into_json_reply())
}
