//! What is known of a stored image, and how it is named and described to clients.

use std::fmt;

use chapplin::prelude::*;
use jiff::Timestamp;
use uuid::Uuid;

use crate::backend::{Kind, Settings};
use crate::download;
use crate::picture::Format;

/// Chat logs hold URIs for good, so this never changes, whatever the server is called.
pub const URI_TEMPLATE: &str = "resource://ai-image-api/image/{id}";

/// The store takes nothing else as a name, so no text from a client can become a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ImageId(Uuid);

impl ImageId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    /// Takes a UUID with its hyphens, and none of the other ways to write one.
    pub fn parse(text: &str) -> Option<Self> {
        let id: uuid::fmt::Hyphenated = text.parse().ok()?;
        Some(Self(id.into_uuid()))
    }

    pub fn uri(self) -> String {
        URI_TEMPLATE.replace("{id}", &self.to_string())
    }
}

impl fmt::Display for ImageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The record that is stored beside an image's bytes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Image {
    #[schemars(with = "String")]
    pub id: ImageId,
    /// When it was made, in RFC 3339.
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    pub prompt: String,
    pub backend: Kind,
    pub model: String,
    pub width: u32,
    pub height: u32,
    /// Left out for a PNG.
    #[serde(rename = "mime_type", default, skip_serializing_if = "Format::is_png")]
    pub format: Format,
    /// The size of the file.
    pub bytes: u64,
    /// With the prompt, the model and the size, these make the image again.
    pub settings: Settings,
}

/// An image in a tool's output.
#[derive(Serialize, JsonSchema)]
pub struct Entry {
    /// Read this resource for the image.
    pub uri: String,
    /// Serves the image over plain HTTP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_url: Option<String>,
    /// What the user should be told about the image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<&'static str>,
    #[serde(flatten)]
    pub image: Image,
}

impl Image {
    pub fn description(&self) -> String {
        let Self {
            width,
            height,
            model,
            created_at,
            ..
        } = self;
        let prompt = excerpt(&self.prompt, 80);
        let facts = format!("\"{prompt}\" ({width}x{height}, {model}, {created_at:.0})");
        match self.backend.notice() {
            Some(notice) => format!("{facts}. {notice}"),
            None => facts,
        }
    }

    /// Serves as a block of a tool's result and as an entry of `resources/list`.
    pub fn link(&self) -> ResourceLink {
        ResourceLink::new(format!("generated-{}", self.id), self.id.uri())
            .title(excerpt(&self.prompt, 80))
            .description(self.description())
            .mime_type(self.format.mime_type())
            .size(self.bytes)
    }

    pub fn into_entry(self, cx: &Ctx) -> Entry {
        Entry {
            uri: self.id.uri(),
            download_url: download::url(cx, &self),
            notice: self.backend.notice(),
            image: self,
        }
    }
}

impl Entry {
    /// The URI comes before the prompt, which may quote another, and has its line to itself, so
    /// that no punctuation clings to it.
    pub fn text(&self) -> String {
        let text = format!("{}\n{}", self.uri, self.image.description());
        match &self.download_url {
            Some(url) => format!("{text}\nDownload: {url}"),
            None => text,
        }
    }
}

/// The start of `text`, on one line.
pub fn excerpt(text: &str, characters: usize) -> String {
    let mut rest = text.trim().chars();
    let start = rest.by_ref().take(characters);
    let mut line: String = start
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    line.extend(rest.next().map(|_| '…'));
    line
}
