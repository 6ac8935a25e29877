//! A tool's view: its HTML, and what the host must know to show it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rmcp::model;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::pipeline::{Call, Definition, DefinitionKind, Method, Middleware, Next, Outcome};
use crate::{Contents, Error, Object, Result};

const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// The HTML of a view. Made by [`view!`](crate::view!).
#[derive(Clone, Debug)]
pub struct View(Source);

#[derive(Clone, Debug)]
enum Source {
    Embedded(&'static str),
    File(PathBuf),
}

impl View {
    /// A whole HTML document that is part of the binary.
    pub fn embedded(html: &'static str) -> Self {
        Self(Source::Embedded(html))
    }

    /// A file that is read each time a host asks for the view.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Source::File(path.into()))
    }

    fn html(&self) -> Result<Cow<'static, str>> {
        match &self.0 {
            Source::Embedded(html) => Ok(Cow::Borrowed(html)),
            Source::File(path) => std::fs::read_to_string(path).map(Cow::Owned).map_err(|error| {
                let path = path.display();
                Error::internal(format!("cannot read the view {path}: {error}; run `chapplin gen`"))
            }),
        }
    }
}

/// What the host must know about a view. Made by [`define_app`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct App {
    ui: Object,
    meta: Object,
    content_hash: bool,
}

/// A browser feature that a view asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Permission {
    /// The camera.
    Camera,
    /// The microphone.
    Microphone,
    /// The device's location.
    Geolocation,
    /// Writing to the clipboard.
    ClipboardWrite,
}

/// How a host shows a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisplayMode {
    /// Within the conversation.
    Inline,
    /// Over the whole window.
    Fullscreen,
    /// Floating, as picture in picture.
    Pip,
}

impl DisplayMode {
    fn name(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Fullscreen => "fullscreen",
            Self::Pip => "pip",
        }
    }
}

/// Starts from the host's defaults: no network, no permissions.
pub fn define_app() -> App {
    App::default()
}

impl App {
    /// Allows `fetch` and WebSockets to these origins.
    pub fn connect_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("connectDomains", origins.into_iter().map(Into::into).collect())
    }

    /// Allows scripts, styles, images, fonts and media from these origins.
    pub fn resource_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("resourceDomains", origins.into_iter().map(Into::into).collect())
    }

    /// Allows frames from these origins. Some hosts refuse frames whatever is declared.
    pub fn frame_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("frameDomains", origins.into_iter().map(Into::into).collect())
    }

    /// Allows these origins in `<base href>`.
    pub fn base_uri_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("baseUriDomains", origins.into_iter().map(Into::into).collect())
    }

    fn allow(mut self, list: &str, origins: Vec<String>) -> Self {
        let list = &mut self.ui.entry("csp").or_insert(Value::Null)[list];
        match list {
            Value::Array(earlier) => earlier.extend(origins.into_iter().map(Value::from)),
            _ => *list = origins.into(),
        }
        self
    }

    /// Asks for browser features. The host may refuse, so the view must check.
    pub fn permissions(mut self, permissions: impl IntoIterator<Item = Permission>) -> Self {
        for permission in permissions {
            let name = match permission {
                Permission::Camera => "camera",
                Permission::Microphone => "microphone",
                Permission::Geolocation => "geolocation",
                Permission::ClipboardWrite => "clipboardWrite",
            };
            self.ui.entry("permissions").or_insert(Value::Null)[name] = json!({});
        }
        self
    }

    /// Asks for a stable sandbox origin. Each host has its own format for this.
    pub fn domain(self, domain: impl Into<String>) -> Self {
        self.set("domain", domain.into().into())
    }

    /// Asks Claude and ChatGPT for a stable sandbox origin, each in its own format. `url` is that of the
    /// server's `/mcp`, exactly as users enter it: Claude refuses the view at any other, and over stdio.
    pub fn public_url(self, url: &str) -> Self {
        let hash: String = Sha256::digest(url)[..16].iter().map(|it| format!("{it:02x}")).collect();
        let origin: Vec<_> = url.split(['/', '?']).take(3).collect();
        self.domain(hash + ".claudemcpcontent.com").meta("openai/widgetDomain", origin.join("/"))
    }

    /// Asks for a border and a background, or for none.
    pub fn prefers_border(self, border: bool) -> Self {
        self.set("prefersBorder", border.into())
    }

    /// Lists the modes that the view can be shown in.
    pub fn display_modes(self, modes: impl IntoIterator<Item = DisplayMode>) -> Self {
        self.set("availableDisplayModes", modes.into_iter().map(DisplayMode::name).collect())
    }

    /// Names the mode that the view would like to start in.
    pub fn preferred_display_mode(self, mode: DisplayMode) -> Self {
        self.set("preferredDisplayMode", mode.name().into())
    }

    fn set(mut self, key: &str, value: Value) -> Self {
        self.ui.insert(key.into(), value);
        self
    }

    /// Adds an entry to the view's `_meta`, such as `openai/widgetDomain`. The entries of an object
    /// under `ui` join those that the other methods set.
    pub fn meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.meta.insert(key.into(), value.into());
        self
    }

    /// Adds `?v=<hash of the HTML>` to the advertised URI, so that a host that caches by URI fetches
    /// each new version. An old hash, or none, still reads the current HTML.
    pub fn content_hash(mut self, content_hash: bool) -> Self {
        self.content_hash = content_hash;
        self
    }
}

/// A view, as the resource `ui://<tool>/app.html`.
pub(crate) struct ViewEntry {
    listing: model::Resource,
    view: View,
    content_hash: bool,
    embedded_hash: OnceLock<u64>,
    pub definition: Arc<Definition>,
}

impl ViewEntry {
    pub(super) fn new(tool: &model::Tool, owner: &Definition, view: View, app: App) -> Self {
        let App { mut ui, mut meta, content_hash } = app;
        if let Some(Value::Object(written)) = meta.remove("ui") {
            ui.extend(written);
        }
        // ChatGPT warns about a view with no policy. An empty one must not hide the older key's.
        if !meta.contains_key("openai/widgetCSP") {
            ui.entry("csp").or_insert(json!({ "connectDomains": [], "resourceDomains": [] }));
        }
        mirror_display_modes(&ui, &mut meta);
        meta.insert("ui".into(), ui.into());
        let name = &*tool.name;
        let mut listing = model::Resource::new(format!("ui://{name}/app.html"), name)
            .with_description(format!("The view of the tool {name}"))
            .with_mime_type(MIME_TYPE);
        listing.title = tool.title.clone();
        listing.meta = Some(meta.into());
        let definition =
            Definition { tags: owner.tags.clone(), ..Definition::new(DefinitionKind::View, name) };
        Self {
            listing,
            view,
            content_hash,
            embedded_hash: OnceLock::new(),
            definition: Arc::new(definition),
        }
    }

    pub fn has_frames(&self) -> bool {
        let ui = self.listing.meta.as_ref().and_then(|meta| meta.get("ui"));
        ui.is_some_and(|ui| ui["csp"]["frameDomains"][0].is_string())
    }

    /// The name of the tool whose view `uri` would be.
    pub fn tool_of(uri: &str) -> Option<&str> {
        let path = uri.split_once('?').map_or(uri, |(path, _)| path);
        path.strip_prefix("ui://")?.strip_suffix("/app.html")
    }

    /// The URI to advertise.
    pub fn uri(&self) -> String {
        let hash = match self.view.0 {
            _ if !self.content_hash => None,
            Source::Embedded(html) => Some(*self.embedded_hash.get_or_init(|| fnv1a(html))),
            Source::File(_) => self.view.html().ok().map(|html| fnv1a(&html)),
        };
        match hash {
            Some(hash) => format!("{}?v={hash:016x}", self.listing.uri),
            None => self.listing.uri.clone(),
        }
    }

    pub fn listing(&self) -> model::Resource {
        let mut listing = self.listing.clone();
        listing.uri = self.uri();
        listing
    }
}

impl Middleware for ViewEntry {
    async fn handle(&self, call: Call, _: Next) -> Result<Outcome> {
        if call.method == Method::Subscribe {
            return Ok(Outcome::Subscribed);
        }
        let contents = Contents::text(self.view.html()?).or(&call.name, Some(MIME_TYPE));
        // Hosts look for the policy on the contents, and only fall back on the list entry.
        let meta = self.listing.meta.iter().flat_map(|meta| meta.iter());
        let contents = meta.fold(contents, |all, (key, value)| all.meta(key, value.clone()));
        Ok(Outcome::Resource(vec![contents]))
    }
}

/// ChatGPT reads the modes under its own key. It has no `pip`, and starts in fullscreen unless told not to.
fn mirror_display_modes(ui: &Object, meta: &mut Object) {
    let known = |key| {
        let written = ui.get(key).map(|it| it.as_array().cloned().unwrap_or(vec![it.clone()]));
        written.into_iter().flatten().filter(|mode| mode != "pip").collect::<Vec<_>>()
    };
    let (modes, preferred) = (known("availableDisplayModes"), known("preferredDisplayMode"));
    let usual = modes.iter().find(|mode| *mode == "inline").or(modes.first());
    let Some(start) = preferred.first().or(usual).cloned() else { return };
    if let Value::Object(own) = meta.entry("openai/ui").or_insert(json!({})) {
        own.entry("preferredDisplayMode").or_insert(start);
        if !modes.is_empty() {
            own.entry("availableDisplayModes").or_insert(modes.into());
        }
    }
}

/// The same on every machine and in every release, which std's hasher does not promise.
fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
