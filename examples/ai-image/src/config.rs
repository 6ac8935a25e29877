//! The `AI_IMAGE_*` variables. A mistake in one stops the server before it serves.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use reqwest::Url;

use crate::backend::{Api, Automatic1111, Backend, Limits, OpenAi, Procedural};
use crate::download::PublicUrl;

const KINDS: &str = "`openai`, `automatic1111` or `procedural`";

/// An image that fits in this also fits in the 10 MiB that the TypeScript client reads over stdio.
const MAX_REPLY: u32 = 10_000_000;

pub struct Config {
    pub store: PathBuf,
    pub public_url: Option<PublicUrl>,
    pub backend: Box<dyn Backend>,
}

impl Config {
    /// `lookup` gives the value of a variable. An empty one counts as unset.
    pub fn read(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let env = Env(&|name| lookup(name).filter(|value| !value.is_empty()));
        let store = match env.0("AI_IMAGE_STORE") {
            Some(folder) => folder.into(),
            None => dirs::data_dir()
                .context("this user has no data folder: set AI_IMAGE_STORE")?
                .join("ai-image"),
        };
        Ok(Self {
            store,
            public_url: env.url("AI_IMAGE_PUBLIC_URL")?.map(PublicUrl::new),
            backend: backend(&env)?,
        })
    }
}

fn backend(env: &Env) -> Result<Box<dyn Backend>> {
    let model = env.text("AI_IMAGE_MODEL");
    Ok(match env.text("AI_IMAGE_BACKEND").as_deref() {
        // Whoever set one of these expects a real model, and must not get landscapes instead.
        None if env.text("AI_IMAGE_API_URL").is_some()
            || env.text("AI_IMAGE_API_KEY").is_some() =>
        {
            bail!("an API is configured, but not its kind: set AI_IMAGE_BACKEND to {KINDS}")
        }
        None | Some("procedural") => Box::new(Procedural::new()),
        Some("openai") => {
            let model = model.context("AI_IMAGE_BACKEND=openai needs AI_IMAGE_MODEL")?;
            let ask_for_base64 = match env.text("AI_IMAGE_RESPONSE_FORMAT").as_deref() {
                None => None,
                Some("b64_json") => Some(true),
                Some("omit") => Some(false),
                Some(other) => {
                    bail!("AI_IMAGE_RESPONSE_FORMAT is `{other}`: use `b64_json` or `omit`")
                }
            };
            Box::new(OpenAi::new(api(env)?, model, ask_for_base64))
        }
        Some("automatic1111") => Box::new(Automatic1111::new(api(env)?, model)),
        Some(other) => bail!("AI_IMAGE_BACKEND is `{other}`: use {KINDS}"),
    })
}

fn api(env: &Env) -> Result<Api> {
    let url = env.url("AI_IMAGE_API_URL")?;
    let url = url.context("this AI_IMAGE_BACKEND needs AI_IMAGE_API_URL")?;
    let limits = Limits {
        time: Duration::from_secs(env.number("AI_IMAGE_TIMEOUT", 300)?.into()),
        bytes: env.number("AI_IMAGE_MAX_REPLY", MAX_REPLY)? as usize,
    };
    Api::new(url, env.text("AI_IMAGE_API_KEY"), limits)
}

struct Env<'a>(&'a dyn Fn(&str) -> Option<OsString>);

impl Env<'_> {
    fn text(&self, name: &str) -> Option<String> {
        Some(self.0(name)?.to_string_lossy().trim().to_owned())
    }

    fn number(&self, name: &str, default: u32) -> Result<u32> {
        let Some(text) = self.text(name) else {
            return Ok(default);
        };
        let number = text.parse().map(NonZeroU32::get);
        number.map_err(|_| anyhow!("{name} is `{text}`: use a whole number above 0"))
    }

    /// A URL whose path ends in a slash, so that a relative path can follow it.
    fn url(&self, name: &str) -> Result<Option<Url>> {
        let Some(text) = self.text(name) else {
            return Ok(None);
        };
        // The value stays out of the message, because it may hold a password.
        let url = Url::parse(&format!("{}/", text.trim_end_matches('/')))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .filter(|url| url.query().is_none() && url.fragment().is_none())
            .with_context(|| format!("{name} must be an http:// or https:// URL with no query"))?;
        Ok(Some(url))
    }
}
