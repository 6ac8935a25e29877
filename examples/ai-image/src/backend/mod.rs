//! What makes the images. To add a back end, implement [`Backend`] and name it in `config.rs`.

mod api;
mod automatic1111;
mod openai;
mod procedural;

use async_trait::async_trait;
use chapplin::prelude::*;

pub use api::{Api, Limits};
pub use automatic1111::Automatic1111;
pub use openai::OpenAi;
pub use procedural::Procedural;

use crate::picture::{Picture, Size};
use crate::progress::Progress;

/// A failure is made with [`Error::msg`], so that the caller reads why.
#[async_trait]
pub trait Backend: Send + Sync {
    fn profile(&self) -> Profile<'_>;

    async fn models(&self) -> Result<Vec<Model>>;

    /// The future is dropped if the client cancels.
    async fn generate(&self, request: &Request, progress: Progress) -> Result<Generated>;

    async fn model(&self, name: &str) -> Result<Model> {
        let models = self.models().await?;
        let found = models.into_iter().find(|model| model.name == name);
        found.ok_or_else(|| {
            Error::not_found(format!(
                "there is no model `{name}`: get_available_models lists them"
            ))
        })
    }
}

/// The back end that the server was started with.
pub fn current(cx: &Ctx) -> Result<&dyn Backend> {
    Ok(cx.state::<Box<dyn Backend>>()?.as_ref())
}

/// What is known of a back end without asking it.
pub struct Profile<'a> {
    pub kind: Kind,
    /// Tells the model what kind of images to expect.
    pub summary: &'static str,
    pub default_model: Option<&'a str>,
    pub default_size: Size,
    /// The fields of [`Settings`] that have an effect.
    pub settings: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Procedural,
    OpenAi,
    Automatic1111,
}

impl Kind {
    /// Goes with every image of this kind, wherever it is shown.
    pub fn notice(self) -> Option<&'static str> {
        (self == Self::Procedural).then_some(procedural::NOTICE)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Model {
    /// What generate_image takes as `model`.
    pub name: String,
    pub description: String,
}

pub struct Request {
    pub prompt: String,
    pub model: Option<String>,
    pub size: Size,
    pub settings: Settings,
}

/// What only some back ends can be told.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    /// The same seed gives the same image again. By default it is random.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// What the image should not show.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4000))]
    pub negative_prompt: Option<String>,
    /// More steps are slower and give finer detail.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 150))]
    pub steps: Option<u32>,
    /// How closely to follow the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 30))]
    pub guidance_scale: Option<f64>,
    /// The sampling method, such as `Euler a`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 100))]
    pub sampler: Option<String>,
}

impl Settings {
    /// The names of those that are set.
    pub fn given(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("seed", self.seed.is_some()),
            ("negative_prompt", self.negative_prompt.is_some()),
            ("steps", self.steps.is_some()),
            ("guidance_scale", self.guidance_scale.is_some()),
            ("sampler", self.sampler.is_some()),
        ];
        all.into_iter()
            .filter_map(|(name, set)| set.then_some(name))
    }
}

pub struct Generated {
    pub picture: Picture,
    pub model: String,
    /// Those that took effect.
    pub settings: Settings,
}
