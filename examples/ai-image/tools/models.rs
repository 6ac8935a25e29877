//! Lists the back end's models.

use chapplin::prelude::*;

use crate::backend::{self, Kind, Model};

#[derive(Serialize, JsonSchema)]
struct Output {
    backend: Kind,
    /// What generate_image uses if it is given no model. If null, the back end chooses.
    default_model: Option<String>,
    models: Vec<Model>,
}

pub fn tool() -> Tool {
    define_tool("get_available_models", list)
        .title("List models")
        .description("List the models that generate_image can be given")
        .read_only()
}

async fn list(_: (), cx: Ctx) -> Result<Output> {
    let backend = backend::current(&cx)?;
    let profile = backend.profile();
    Ok(Output {
        backend: profile.kind,
        default_model: profile.default_model.map(Into::into),
        models: backend.models().await?,
    })
}
