//! What handlers send: content blocks, the contents of resources, and prompt messages.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use rmcp::model::{self, ContentBlock, ResourceContents, Role};
use serde::Serialize;
use serde_json::Value;

use crate::{Object, Result};

/// One block of a tool's reply or of a prompt message. Strings and [`ResourceLink`]s convert into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Content(pub(crate) ContentBlock);

impl Content {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(ContentBlock::text(text))
    }

    /// An image, from its bytes.
    pub fn image(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self(ContentBlock::image(BASE64.encode(bytes), mime_type))
    }

    /// A sound, from its bytes.
    pub fn audio(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self(ContentBlock::audio(BASE64.encode(bytes), mime_type))
    }

    /// A resource, embedded whole. To point at one instead, use a [`ResourceLink`].
    pub fn resource(uri: &str, contents: Contents) -> Self {
        Self(ContentBlock::resource(contents.into_wire(uri, None)))
    }

    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        self.0.as_text().map(|block| block.text.as_str())
    }

    /// The block as a client receives it.
    pub fn to_json(&self) -> Value {
        serde_json::json!(self.0)
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<ResourceLink> for Content {
    fn from(link: ResourceLink) -> Self {
        Self(ContentBlock::resource_link(link.0))
    }
}

impl From<ContentBlock> for Content {
    fn from(block: ContentBlock) -> Self {
        Self(block)
    }
}

/// What reading a resource gives. The runtime fills in the URI and does the base64.
///
/// Its MIME type is the one set here, else the definition's, else that of its kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    body: Body,
    usual_type: &'static str,
    mime_type: Option<String>,
    uri: Option<String>,
    meta: Object,
}

#[derive(Clone, Debug, PartialEq)]
enum Body {
    Text(String),
    Blob(Vec<u8>),
}

impl Contents {
    /// Text: `text/plain`.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Body::Text(text.into()), "text/plain")
    }

    /// A value as JSON text: `application/json`.
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let text = serde_json::to_string(value)?;
        Ok(Self::new(Body::Text(text), "application/json"))
    }

    /// Bytes: `application/octet-stream`.
    pub fn blob(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Body::Blob(bytes.into()), "application/octet-stream")
    }

    fn new(body: Body, usual_type: &'static str) -> Self {
        Self { body, usual_type, mime_type: None, uri: None, meta: Object::new() }
    }

    /// Sets the MIME type.
    #[must_use]
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Sets a URI other than the one that was read, as for the files of a folder.
    #[must_use]
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self
    }

    /// Adds an entry to `_meta`.
    #[must_use]
    pub fn meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.meta.insert(key.into(), value.into());
        self
    }

    /// The text, unless this is a blob.
    pub fn as_text(&self) -> Option<&str> {
        match &self.body {
            Body::Text(text) => Some(text),
            Body::Blob(_) => None,
        }
    }

    /// The bytes of the blob or of the text.
    pub fn as_bytes(&self) -> &[u8] {
        match &self.body {
            Body::Text(text) => text.as_bytes(),
            Body::Blob(bytes) => bytes,
        }
    }

    /// The contents as a client receives them.
    pub fn to_json(&self) -> Value {
        serde_json::json!(self.clone().into_wire("", None))
    }

    /// Takes from the request and the definition what the handler left open.
    pub(crate) fn or(mut self, uri: &str, mime_type: Option<&str>) -> Self {
        self.uri.get_or_insert_with(|| uri.to_owned());
        self.mime_type.get_or_insert_with(|| mime_type.unwrap_or(self.usual_type).to_owned());
        self
    }

    pub(crate) fn into_wire(self, uri: &str, mime_type: Option<&str>) -> ResourceContents {
        let Self { body, mime_type, uri, meta, .. } = self.or(uri, mime_type);
        let uri = uri.unwrap_or_default();
        let contents = match body {
            Body::Text(text) => ResourceContents::text(text, uri),
            Body::Blob(bytes) => ResourceContents::blob(BASE64.encode(bytes), uri),
        };
        let contents = contents.with_mime_type(mime_type.unwrap_or_default());
        if meta.is_empty() { contents } else { contents.with_meta(meta.into()) }
    }
}

/// Points at a resource: a block of a reply, or an instance in a template's listing.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ResourceLink(pub(crate) model::Resource);

impl ResourceLink {
    /// A link to `uri`.
    pub fn new(name: impl Into<String>, uri: impl Into<String>) -> Self {
        Self(model::Resource::new(uri, name))
    }

    /// Sets the name that people see.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self(self.0.with_title(title))
    }

    /// Says what the resource holds.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self(self.0.with_description(description))
    }

    /// Sets the MIME type.
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        Self(self.0.with_mime_type(mime_type))
    }

    /// Sets the size in bytes, before base64.
    pub fn size(self, bytes: u64) -> Self {
        Self(self.0.with_size(bytes))
    }

    /// Adds an entry to `_meta`.
    pub fn meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.meta.get_or_insert_default().insert(key.into(), value.into());
        self
    }
}

/// One message of a prompt, or of a [`Sampling`](crate::Sampling) request.
#[derive(Clone, Debug, PartialEq)]
pub struct PromptMessage(pub(crate) model::PromptMessage);

impl PromptMessage {
    /// What the user says: a string or any [`Content`].
    pub fn user(content: impl Into<Content>) -> Self {
        Self(model::PromptMessage::new(Role::User, content.into().0))
    }

    /// What the assistant says.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self(model::PromptMessage::new(Role::Assistant, content.into().0))
    }

    /// The text, if that is what the message holds.
    pub fn as_text(&self) -> Option<&str> {
        self.0.content.as_text().map(|block| block.text.as_str())
    }

    /// The message as a client receives it.
    pub fn to_json(&self) -> Value {
        serde_json::json!(self.0)
    }
}

/// An icon for a server or a definition. A string converts into it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Icon(pub(crate) model::Icon);

impl Icon {
    /// An icon at an `https:` or `data:` URL.
    pub fn new(url: impl Into<String>) -> Self {
        Self(model::Icon::new(url))
    }

    /// Sets the MIME type.
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        Self(self.0.with_mime_type(mime_type))
    }

    /// Adds a size that the icon suits, such as `48x48` or `any`.
    pub fn size(mut self, size: impl Into<String>) -> Self {
        self.0.sizes.get_or_insert_default().push(size.into());
        self
    }

    /// Marks the icon as made for a dark background.
    pub fn for_dark(self) -> Self {
        Self(self.0.with_theme(model::IconTheme::Dark))
    }

    /// Marks the icon as made for a light background.
    pub fn for_light(self) -> Self {
        Self(self.0.with_theme(model::IconTheme::Light))
    }
}

impl From<&str> for Icon {
    fn from(url: &str) -> Self {
        Self::new(url)
    }
}

impl From<String> for Icon {
    fn from(url: String) -> Self {
        Self::new(url)
    }
}
