//! What several definitions share.

use std::time::Duration;

use chapplin::prelude::*;

/// One red pixel.
pub const PIXEL: &[u8] = include_bytes!("pixel.png");

/// Four samples of silence.
pub const SILENCE: &[u8] = include_bytes!("silence.wav");

/// A form with one field.
#[derive(Deserialize, JsonSchema)]
pub struct Name {
    pub name: String,
}

pub async fn ask_name(cx: &Ctx, key: &str) -> Result<String> {
    let answer = cx.elicit::<Name>(key, "What is your name?").await?;
    Ok(answer
        .accepted()
        .map_or("stranger".into(), |form| form.name))
}

/// An answer to a form, in words.
pub fn report<T: Serialize>(answer: Answer<T>) -> String {
    match answer {
        Answer::Accepted(content) => format!("action=accept, content={}", json!(content)),
        Answer::Declined => "action=decline".into(),
        Answer::Cancelled => "action=cancel".into(),
    }
}

/// Stands in for work.
pub async fn pause() {
    tokio::time::sleep(Duration::from_millis(50)).await;
}
