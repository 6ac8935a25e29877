//! Finds stored images.

use chapplin::prelude::*;
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;

use crate::image::Entry;
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// Text that the prompt contains, in any case.
    query: Option<String>,
    /// The exact name of the model.
    model: Option<String>,
    /// Made at or after this time (2025-10-03T09:00:00Z) or UTC day (2025-10-03).
    after: Option<String>,
    /// Made at or before this time or UTC day.
    before: Option<String>,
    /// The most images to return.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 20))]
    limit: usize,
}

fn default_limit() -> usize {
    5
}

#[derive(Serialize, JsonSchema)]
struct Output {
    /// The newest first.
    images: Vec<Entry>,
    /// How many match, those past the limit included.
    total: usize,
}

pub fn tool() -> Tool {
    define_tool("search_images", search)
        .title("Search images")
        .description("Find images that were generated earlier, the newest first")
        .read_only()
        .open_world(false)
}

pub fn app() -> App {
    define_app().prefers_border(true)
}

async fn search(input: Input, cx: Ctx) -> Result<Reply<Output>> {
    let after = bound("after", input.after, Time::MIN)?.unwrap_or(Timestamp::MIN);
    let before = bound("before", input.before, Time::MAX)?.unwrap_or(Timestamp::MAX);
    let query = input.query.unwrap_or_default().to_lowercase();

    let mut images = cx.state::<Store>()?.list().await?;
    images.retain(|image| {
        (after..=before).contains(&image.created_at)
            && input.model.as_ref().is_none_or(|name| *name == image.model)
            && image.prompt.to_lowercase().contains(&query)
    });
    let total = images.len();
    images.truncate(input.limit);

    let links: Vec<_> = images.iter().map(|image| image.link()).collect();
    let images: Vec<_> = images.into_iter().map(|it| it.into_entry(&cx)).collect();
    let mut paragraphs = vec![match total {
        0 => "No image matches.".to_owned(),
        _ => format!("Showing {} of {total}, the newest first.", images.len()),
    }];
    paragraphs.extend(images.iter().map(Entry::text));
    let reply = Reply::new(Output { images, total }).text(paragraphs.join("\n\n"));
    Ok(links.into_iter().fold(reply, Reply::content))
}

/// Reads a point in time. A day alone stands for its `time_of_day` in UTC.
fn bound(name: &str, text: Option<String>, time_of_day: Time) -> Result<Option<Timestamp>> {
    let Some(text) = text else { return Ok(None) };
    let from_day =
        |_| Offset::UTC.to_timestamp(Date::strptime("%F", &text)?.to_datetime(time_of_day));
    text.parse().or_else(from_day).map(Some).map_err(|_| {
        Error::invalid(format!(
            "`{name}` must be a day, such as 2025-10-03, or a time with its offset, such as \
             2025-10-03T09:00:00Z"
        ))
    })
}
