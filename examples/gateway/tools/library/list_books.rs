// GET /books

use chapplin::api::Method;
use chapplin::prelude::*;
use serde_json::Map;

use super::client::API;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// Only the books that are on the shelf.
    available: Option<bool>,
}

pub fn tool() -> Tool {
    define_tool("library_list_books", run)
        .title("List books")
        .description("List books. List the library's books, and who has borrowed each.")
        .tag("pinned")
        .read_only()
        .open_world(true)
}

async fn run(input: Input, _cx: Ctx) -> Result<Reply<Map<String, Value>>> {
    let mut request = API.request(Method::GET, "/books");
    request.query("available", input.available);
    Ok(request.send().await?.into_json_reply())
}
