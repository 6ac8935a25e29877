//! `server.json`, a server's entry in the MCP Registry.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{About, sha256, without_nulls};
use crate::diagnostic::Diagnostic;
use crate::project::CONFIG_FILE;

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
const MAX_CHARACTERS: usize = 100;

/// Refuses what the registry would, and gives warnings about what the entry will lack.
pub fn check(about: &About) -> Result<Vec<Diagnostic>> {
    let title = about.settings.title.clone().unwrap_or_else(|| about.ascii_name());
    for (key, file, text) in
        [("description", "Cargo.toml", about.description()), ("title", CONFIG_FILE, title)]
    {
        let length = text.chars().count();
        if !(1..=MAX_CHARACTERS).contains(&length) {
            bail!(
                Diagnostic::error(format!("the `{key}` has {length} characters"))
                    .in_file(file)
                    .help(format!("the registry takes 1 to {MAX_CHARACTERS}"))
            );
        }
    }
    let mut warnings = Vec::new();
    if about.registry_name().is_none() {
        warnings.push(
            Diagnostic::warning(format!("the name `{}` is a placeholder, which cannot be published", name(about)))
                .help(format!("set a GitHub `repository` in `Cargo.toml`, or `registry-name` under `[pack]` in `{CONFIG_FILE}`")),
        );
    }
    if download_url(about).is_none() && about.settings.url.is_none() {
        warnings.push(
            Diagnostic::warning("the entry does not say how to get or reach the server").help(format!(
                "set a GitHub or GitLab `repository` in `Cargo.toml`, or `url` under `[pack]` in `{CONFIG_FILE}`"
            )),
        );
    }
    Ok(warnings)
}

/// Where the bundle must be uploaded. The registry takes only releases on GitHub and GitLab.
pub fn download_url(about: &About) -> Option<String> {
    let version = about.package.version.to_string();
    if let Some(url) = &about.settings.download_url {
        return Some(url.replace("{version}", &version));
    }
    let (repository, file) = (about.repository()?, format!("{}.mcpb", about.name()));
    Some(match forge(repository)? {
        "github" => format!("{repository}/releases/download/v{version}/{file}"),
        _ => format!("{repository}/-/releases/v{version}/downloads/{file}"),
    })
}

pub fn entry(about: &About, bundle: Option<&[u8]>) -> Value {
    let About { package, settings } = about;
    let variables = settings.env.iter().map(|(name, variable)| {
        json!({
            "name": name.0,
            "description": variable.description,
            "isRequired": variable.default.is_none(),
            "default": variable.default,
            "isSecret": variable.secret,
        })
    });
    let variables: Vec<_> = variables.collect();
    let packages = bundle.zip(download_url(about)).map(|(bundle, url)| {
        json!([{
            "registryType": "mcpb",
            "identifier": url,
            "version": package.version.to_string(),
            "fileSha256": sha256(bundle),
            "transport": { "type": "stdio" },
            "environmentVariables": (!variables.is_empty()).then_some(variables),
        }])
    });
    without_nulls(json!({
        "$schema": SCHEMA,
        "name": name(about),
        "title": settings.title,
        "description": about.description(),
        "version": package.version.to_string(),
        "websiteUrl": package.homepage,
        "repository": about.repository().and_then(|url| Some(json!({ "url": url, "source": forge(url)? }))),
        "packages": packages,
        "remotes": settings.url.as_ref().map(|url| json!([{ "type": "streamable-http", "url": url }])),
    }))
}

fn name(about: &About) -> String {
    about.registry_name().unwrap_or_else(|| format!("com.example/{}", about.ascii_name()))
}

fn forge(repository: &str) -> Option<&'static str> {
    let hosts = |forge: &&str| repository.starts_with(&format!("https://{forge}.com/"));
    ["github", "gitlab"].into_iter().find(hosts)
}
