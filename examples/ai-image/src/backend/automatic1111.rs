//! The API of AUTOMATIC1111's Stable Diffusion WebUI.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use chapplin::prelude::*;
use chapplin::tracing;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{Api, Backend, Generated, Kind, Model, Profile, Request};
use crate::picture::Size;
use crate::progress::Progress;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub struct Automatic1111 {
    api: Api,
    default_model: Option<String>,
    /// `progress` and `interrupt` act on whichever job is running, so calls take turns.
    turn: Arc<Mutex<()>>,
}

#[derive(Deserialize)]
struct Checkpoint {
    title: String,
    model_name: String,
}

#[derive(Deserialize)]
struct Finished {
    images: Vec<String>,
    /// JSON within a string. Servers that imitate the WebUI may leave it out.
    #[serde(default)]
    info: String,
}

#[derive(Deserialize)]
struct Status {
    progress: f64,
}

impl Automatic1111 {
    pub fn new(api: Api, default_model: Option<String>) -> Self {
        Self {
            api,
            default_model,
            turn: Arc::default(),
        }
    }

    async fn run(&self, body: &Value, progress: Progress) -> Result<Finished> {
        let mut job = Job {
            turn: Some(self.turn.clone().lock_owned().await),
            api: self.api.clone(),
        };
        let started = Instant::now();
        let finished = tokio::select! {
            finished = self.api.post("sdapi/v1/txt2img", body) => finished,
            never = self.follow(progress) => match never {},
        };
        // Any answer ends the job, but a timeout leaves it running.
        let timed_out = finished.is_err() && started.elapsed() >= self.api.limits().time;
        if !timed_out {
            job.turn = None;
        }
        finished
    }

    async fn follow(&self, progress: Progress) -> Infallible {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let path = "sdapi/v1/progress?skip_current_image=true";
            // Not every imitation has this route, and the image does not depend on it.
            if let Ok(status) = self.api.get::<Status>(path).await {
                progress.set(status.progress);
            }
        }
    }
}

#[async_trait]
impl Backend for Automatic1111 {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: Kind::Automatic1111,
            summary: "Images come from Stable Diffusion, through the AUTOMATIC1111 API.",
            default_model: self.default_model.as_deref(),
            default_size: Size {
                width: 512,
                height: 512,
            },
            settings: &[
                "seed",
                "negative_prompt",
                "steps",
                "guidance_scale",
                "sampler",
            ],
        }
    }

    async fn models(&self) -> Result<Vec<Model>> {
        let checkpoints: Vec<Checkpoint> = self.api.get("sdapi/v1/sd-models").await?;
        let models = checkpoints.into_iter().map(|checkpoint| Model {
            name: checkpoint.model_name,
            description: format!("The checkpoint {}", checkpoint.title),
        });
        Ok(models.collect())
    }

    async fn generate(&self, request: &Request, progress: Progress) -> Result<Generated> {
        let mut settings = request.settings.clone();
        // Chosen here, so that it is known whatever the reply tells.
        settings.seed.get_or_insert_with(rand::random);
        let mut body = json!({
            "prompt": request.prompt,
            "width": request.size.width,
            "height": request.size.height,
            "batch_size": 1,
            "seed": settings.seed,
            "negative_prompt": settings.negative_prompt,
            "steps": settings.steps,
            "cfg_scale": settings.guidance_scale,
            "sampler_name": settings.sampler,
        });
        if let Value::Object(fields) = &mut body {
            fields.retain(|_, value| !value.is_null());
        }
        let model = request.model.as_deref().or(self.default_model.as_deref());
        if let Some(name) = model {
            // Checked first, so that a wrong name cannot end in another model's image.
            body["override_settings"] =
                json!({ "sd_model_checkpoint": self.model(name).await?.name });
        }

        let Finished { images, info } = self.run(&body, progress).await?;
        let encoded = images.into_iter().next();
        let encoded = encoded.ok_or_else(|| self.api.failure("sent no image"))?;
        let info: Value = serde_json::from_str(&info).unwrap_or_default();
        let model = model.or(info["sd_model_name"].as_str());
        Ok(Generated {
            picture: self.api.picture(encoded).await?,
            model: model.unwrap_or("unknown").to_owned(),
            settings,
        })
    }
}

/// The WebUI works on after its client has gone. Dropping this with its turn tells it to stop.
struct Job {
    api: Api,
    turn: Option<OwnedMutexGuard<()>>,
}

impl Drop for Job {
    fn drop(&mut self) {
        let Some(turn) = self.turn.take() else { return };
        let api = self.api.clone();
        tokio::spawn(async move {
            if let Err(error) = api.post::<Value>("sdapi/v1/interrupt", &json!({})).await {
                tracing::warn!("the job may still be running: {error}");
            }
            // Only now, or the interruption could hit the next call's job.
            drop(turn);
        });
    }
}
