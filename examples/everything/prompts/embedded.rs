//! A message with a resource.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The URI to give the resource.
    resource_uri: String,
}

pub fn prompt() -> Prompt {
    define_prompt("test_prompt_with_embedded_resource", write).description("A resource to process")
}

async fn write(args: Args, _cx: Ctx) -> Result<Vec<PromptMessage>> {
    let contents = Contents::text("Embedded resource content for testing.");
    Ok(vec![
        PromptMessage::user(Content::resource(&args.resource_uri, contents)),
        PromptMessage::user("Please process the embedded resource above."),
    ])
}
