//! The default back end, which needs no set-up because it is not AI: it draws from a hash.

mod color;
mod landscape;
mod noise;

use async_trait::async_trait;
use chapplin::prelude::*;
use tokio::sync::Semaphore;

use self::landscape::Landscape;
use self::noise::Dice;
use super::{Backend, Generated, Kind, Model, Profile, Request, Settings};
use crate::picture::{Picture, Size};
use crate::progress::Progress;

pub const NOTICE: &str =
    "Drawn by a procedural renderer, not by AI: the image does not depict the prompt.";

const MODEL: &str = "procedural";

pub struct Procedural {
    /// A burst of calls waits here, instead of taking a thread and a canvas each.
    cores: Semaphore,
}

impl Procedural {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            cores: Semaphore::new(cores),
        }
    }
}

#[async_trait]
impl Backend for Procedural {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: Kind::Procedural,
            summary: "Images come from a procedural renderer, not from AI, and do not depict the \
                      prompt. Tell the user so.",
            default_model: Some(MODEL),
            default_size: Size {
                width: 768,
                height: 512,
            },
            settings: &["seed"],
        }
    }

    async fn models(&self) -> Result<Vec<Model>> {
        Ok(vec![Model {
            name: MODEL.into(),
            description: format!("A landscape from a hash of the prompt and the seed. {NOTICE}"),
        }])
    }

    async fn generate(&self, request: &Request, progress: Progress) -> Result<Generated> {
        let model = self.model(request.model.as_deref().unwrap_or(MODEL));
        let model = model.await?.name;
        let seed = request.settings.seed.unwrap_or_else(rand::random);
        let (dice, size) = (Dice::new(&request.prompt, seed), request.size);
        let _core = self.cores.acquire().await?;
        let picture = tokio::task::spawn_blocking(move || render(dice, size, &progress)).await??;
        let settings = Settings {
            seed: Some(seed),
            ..Settings::default()
        };
        Ok(Generated {
            picture,
            model,
            settings,
        })
    }
}

fn render(dice: Dice, size: Size, progress: &Progress) -> anyhow::Result<Picture> {
    let landscape = Landscape::new(dice, size);
    let mut pixels = Vec::with_capacity((size.width * size.height * 3) as usize);
    for row in 0..size.height {
        anyhow::ensure!(!progress.is_abandoned(), "the call was cancelled");
        progress.set(f64::from(row) / f64::from(size.height));
        for column in 0..size.width {
            pixels.extend_from_slice(&landscape.pixel(column, row).to_bytes());
        }
    }
    Picture::png(size, &pixels)
}
