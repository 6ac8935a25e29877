//! OpenAI's image API, which many other services and local servers also speak.

use async_trait::async_trait;
use chapplin::prelude::*;

use super::{Api, Backend, Generated, Kind, Model, Profile, Request, Settings};
use crate::picture::Size;
use crate::progress::Progress;

pub struct OpenAi {
    api: Api,
    default_model: String,
    /// Whether to send `response_format`. If this is unset, the model's name decides.
    ask_for_base64: Option<bool>,
}

#[derive(Deserialize)]
struct List<T> {
    data: Vec<T>,
}

#[derive(Deserialize)]
struct ListedModel {
    id: String,
}

#[derive(Deserialize)]
struct ListedImage {
    b64_json: Option<String>,
}

impl OpenAi {
    pub fn new(api: Api, default_model: String, ask_for_base64: Option<bool>) -> Self {
        Self {
            api,
            default_model,
            ask_for_base64,
        }
    }
}

#[async_trait]
impl Backend for OpenAi {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: Kind::OpenAi,
            summary: "Images come from an OpenAI-compatible API. Each model allows its own sizes.",
            default_model: Some(&self.default_model),
            default_size: Size {
                width: 1024,
                height: 1024,
            },
            settings: &[],
        }
    }

    async fn models(&self) -> Result<Vec<Model>> {
        let list: List<ListedModel> = self.api.get("models").await?;
        let models = list.data.into_iter().map(|model| Model {
            name: model.id,
            description: "The API does not say whether this model makes images.".into(),
        });
        Ok(models.collect())
    }

    async fn generate(&self, request: &Request, _: Progress) -> Result<Generated> {
        let model = request.model.as_ref().unwrap_or(&self.default_model);
        let Size { width, height } = request.size;
        let mut body = json!({
            "model": model,
            "prompt": request.prompt,
            "n": 1,
            "size": format!("{width}x{height}"),
        });
        // GPT image models always answer in base64, and refuse to be asked for it.
        let needs_asking = !model.contains("gpt-image");
        if self.ask_for_base64.unwrap_or(needs_asking) {
            body["response_format"] = "b64_json".into();
        }

        let list: List<ListedImage> = self.api.post("images/generations", &body).await?;
        let image = list.data.into_iter().next();
        let image = image.ok_or_else(|| self.api.failure("sent no image"))?;
        // The other form is a link, which could lead this server to any address.
        let encoded = image.b64_json.ok_or_else(|| {
            self.api
                .failure("sent no base64: set AI_IMAGE_RESPONSE_FORMAT=b64_json")
        })?;
        Ok(Generated {
            picture: self.api.picture(encoded).await?,
            model: model.clone(),
            settings: Settings::default(),
        })
    }
}
