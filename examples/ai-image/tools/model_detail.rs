//! Describes one model.

use chapplin::prelude::*;

use crate::backend::{self, Kind, Model};

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// A name from get_available_models.
    #[schemars(length(max = 200), example = &"procedural")]
    model_name: String,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(flatten)]
    model: Model,
    backend: Kind,
    default_width: u32,
    default_height: u32,
    /// The arguments of generate_image that have an effect, beside the prompt and the size.
    settings: Vec<&'static str>,
}

pub fn tool() -> Tool {
    define_tool("get_model_detail", describe)
        .title("Describe a model")
        .description(
            "Give a model's default size, and the settings of generate_image that it takes",
        )
        .read_only()
}

async fn describe(input: Input, cx: Ctx) -> Result<Output> {
    let backend = backend::current(&cx)?;
    let profile = backend.profile();
    Ok(Output {
        model: backend.model(&input.model_name).await?,
        backend: profile.kind,
        default_width: profile.default_size.width,
        default_height: profile.default_size.height,
        settings: profile.settings.to_vec(),
    })
}
