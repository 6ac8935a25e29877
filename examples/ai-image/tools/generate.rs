//! Makes an image and stores it.

use chapplin::prelude::*;
use jiff::Timestamp;

use crate::backend::{self, Generated, Request, Settings};
use crate::image::{Entry, Image, ImageId};
use crate::picture::{Picture, Size};
use crate::progress::reporting;
use crate::store::Store;

/// The image to make.
#[derive(Deserialize, JsonSchema)]
struct Input {
    /// What the image should show.
    #[schemars(length(min = 1, max = 4000), example = &"A quiet lake at dusk")]
    prompt: String,
    /// A name from get_available_models.
    #[schemars(length(max = 200))]
    model: Option<String>,
    /// In pixels. get_model_detail gives the default.
    #[schemars(range(min = 64, max = 2048))]
    width: Option<u32>,
    /// In pixels.
    #[schemars(range(min = 64, max = 2048))]
    height: Option<u32>,
    #[serde(flatten)]
    settings: Settings,
}

/// The new image.
#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(flatten)]
    entry: Entry,
    /// The arguments that this back end has no use for.
    ignored: Vec<&'static str>,
}

pub fn tool() -> Tool {
    define_tool("generate_image", generate)
        .title("Generate an image")
        .description(
            "Make an image and return its resource:// URI. Put that URI in your answer to show \
             the image. Unless the server is connected to an image model, the image comes from a \
             procedural renderer, which is not AI and does not depict the prompt; the result says \
             when that is so.",
        )
        .destructive(false)
        .long_running()
}

pub fn app() -> App {
    define_app().prefers_border(true)
}

async fn generate(input: Input, cx: Ctx) -> Result<Reply<Output>> {
    if input.prompt.trim().is_empty() {
        return Err(Error::invalid("`prompt` is blank: say what to show"));
    }
    let backend = backend::current(&cx)?;
    let profile = backend.profile();
    let given = input.settings.given();
    let ignored: Vec<_> = given.filter(|it| !profile.settings.contains(it)).collect();
    let request = Request {
        prompt: input.prompt,
        model: input.model,
        size: Size {
            width: input.width.unwrap_or(profile.default_size.width),
            height: input.height.unwrap_or(profile.default_size.height),
        },
        settings: input.settings,
    };

    let Generated {
        picture,
        model,
        settings,
    } = reporting(&cx, |progress| backend.generate(&request, progress)).await?;
    let image = Image {
        id: ImageId::random(),
        created_at: Timestamp::now(),
        prompt: request.prompt,
        backend: profile.kind,
        model,
        width: picture.size().width,
        height: picture.size().height,
        format: picture.format(),
        bytes: picture.bytes().len() as u64,
        settings,
    };
    // In a task of its own, so that a cancellation cannot come between saving and announcing.
    tokio::spawn(publish(image.clone(), picture, cx.clone())).await??;

    let link = image.link();
    let entry = image.into_entry(&cx);
    let mut text = entry.text();
    if !ignored.is_empty() {
        text += &format!("\nThis back end ignored: {}.", ignored.join(", "));
    }
    let output = Output { entry, ignored };
    Ok(Reply::new(output).text(text).content(link))
}

async fn publish(image: Image, picture: Picture, cx: Ctx) -> Result<()> {
    cx.state::<Store>()?.save(&image, picture).await?;
    cx.server().resources_changed();
    Ok(())
}
