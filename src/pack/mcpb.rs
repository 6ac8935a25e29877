//! An MCP Bundle: a ZIP of the binary and a manifest, which Claude Desktop installs with one click.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use object::FileKind;
use serde_json::{Map, Value, json};

use super::{About, without_nulls};
use crate::codegen::model::{Kind, Model};
use crate::diagnostic::Diagnostic;
use crate::project::CONFIG_FILE;

const ICON: &str = "icon.png";

/// The icon that `[pack]` names, if it does.
pub fn read_icon(root: &Path, about: &About) -> Result<Option<Vec<u8>>> {
    let Some(path) = &about.settings.icon else { return Ok(None) };
    let icon =
        fs::read(root.join(path)).with_context(|| format!("cannot read the icon `{path}`"))?;
    if !icon.starts_with(b"\x89PNG\r\n\x1a\n") {
        bail!(
            Diagnostic::error(format!("the icon `{path}` is not a PNG"))
                .in_file(CONFIG_FILE)
                .help("a bundle takes only that format, best at 512 by 512")
        );
    }
    Ok(Some(icon))
}

pub fn bundle(about: &About, model: &Model, binary: &[u8], icon: Option<&[u8]>) -> Result<Vec<u8>> {
    let platform = platform(binary)?;
    let suffix = if platform == "win32" { ".exe" } else { "" };
    let entry_point = format!("server/{}{suffix}", about.name());
    let manifest = serde_json::to_vec_pretty(&manifest(about, model, &entry_point, platform))?;
    let files = [("manifest.json", 0o644, &manifest[..]), (&entry_point, 0o755, binary)];

    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (path, mode, contents) in files.into_iter().chain(icon.map(|icon| (ICON, 0o644, icon))) {
        let (mut entry, config) = (archive.new_file(path))
            .compression_method(rawzip::CompressionMethod::DEFLATE)
            .unix_permissions(0o100_000 | mode)
            .start()?;
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
        writer.write_all(contents)?;
        let (encoder, descriptor) = writer.finish()?;
        encoder.finish()?;
        entry.finish(descriptor)?;
    }
    Ok(archive.finish()?)
}

/// The system that a binary is for, in Node's words.
pub fn platform(binary: &[u8]) -> Result<&'static str> {
    Ok(match FileKind::parse(binary) {
        Ok(FileKind::Elf32 | FileKind::Elf64) => "linux",
        Ok(FileKind::Pe32 | FileKind::Pe64) => "win32",
        Ok(FileKind::MachO64 | FileKind::MachOFat32 | FileKind::MachOFat64) => "darwin",
        _ => bail!("the binary is not for Linux, macOS or Windows"),
    })
}

fn manifest(about: &About, model: &Model, entry_point: &str, platform: &str) -> Value {
    let About { package, settings } = about;
    let (mut env, mut user_config) = (Map::new(), Map::new());
    for (name, variable) in &settings.env {
        let name = &name.0;
        env.insert(name.clone(), format!("${{user_config.{name}}}").into());
        let setting = json!({
            "type": "string",
            "title": name,
            "description": variable.description,
            "required": variable.default.is_none(),
            "default": variable.default,
            "sensitive": variable.secret,
        });
        user_config.insert(name.clone(), setting);
    }
    let tools =
        model.definitions.iter().filter(|it| it.kind == Kind::Tool && it.condition.is_none());
    let tools = tools.map(|it| json!({ "name": it.mcp_name, "description": it.description }));
    without_nulls(json!({
        "manifest_version": "0.3",
        "name": about.name(),
        "display_name": settings.title,
        "version": package.version.to_string(),
        "description": about.description(),
        "author": author(package.authors.first().map_or(about.name(), String::as_str)),
        "license": package.license,
        "homepage": package.homepage,
        "documentation": package.documentation,
        "repository": about.repository().map(|url| json!({ "type": "git", "url": url })),
        "keywords": package.keywords,
        "icon": settings.icon.as_ref().map(|_| ICON),
        "privacy_policies": settings.privacy_policy.as_ref().map(|url| [url]),
        "server": {
            "type": "binary",
            "entry_point": entry_point,
            "mcp_config": {
                "command": format!("${{__dirname}}/{entry_point}"),
                "args": ["--stdio"],
                "env": env,
            },
        },
        "compatibility": { "platforms": [platform] },
        "user_config": user_config,
        // The source shows only some of the tools: a server can add more as it runs.
        "tools": tools.collect::<Vec<_>>(),
        "tools_generated": true,
        "prompts_generated": true,
    }))
}

/// From Cargo's `Name <address>`.
fn author(written: &str) -> Value {
    match written.trim().strip_suffix('>').and_then(|rest| rest.split_once('<')) {
        Some((name, email)) if !name.trim().is_empty() => {
            json!({ "name": name.trim(), "email": email })
        }
        _ => json!({ "name": written }),
    }
}
