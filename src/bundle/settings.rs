//! What a project's configuration means for esbuild.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::paths::resolve;
use crate::codegen::model::Definition;
use crate::project::config::{Bridge, Ui};
use crate::project::{CONFIG_FILE, Project};

/// Imported as `data:` URLs. `client/assets.d.ts` declares the same.
pub const MEDIA: &[&str] = &[
    "avif", "gif", "ico", "jpeg", "jpg", "png", "svg", "webp", "mp3", "mp4", "ogg", "wav", "webm",
];
pub const FONTS: &[&str] = &["otf", "ttf", "woff", "woff2"];

const LOCK_FILES: &[&str] =
    &["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];

#[derive(Debug)]
pub struct Settings {
    pub framework: &'static Framework,
    pub bridge: Bridge,
    /// Whether `package.json` lists Tailwind.
    pub tailwind: bool,
    /// The names of the tools that a query may call.
    pub read_only_tools: Vec<String>,
    /// The files that affect every view without being imported. Some may not exist.
    pub files: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Framework {
    /// As in `chapplin/<name>`.
    pub name: &'static str,
    /// Of no effect for Solid, whose compiler leaves no JSX for esbuild.
    pub jsx_import_source: &'static str,
    /// esbuild resolves an alias from the project. So one of a package to itself lets the staged
    /// runtime find it, and gives components from outside the project the same copy.
    pub aliases: &'static [(&'static str, &'static str)],
}

const PREACT: Framework = Framework {
    name: "preact",
    jsx_import_source: "preact",
    aliases: &[("preact", "preact"), ("react", "preact/compat"), ("react-dom", "preact/compat")],
};
const REACT: Framework = Framework {
    name: "react",
    jsx_import_source: "react",
    aliases: &[("react", "react"), ("react-dom", "react-dom")],
};
const SOLID: Framework = Framework {
    name: "solid",
    jsx_import_source: "solid-js",
    aliases: &[("solid-js", "solid-js")],
};
const HONO: Framework =
    Framework { name: "hono", jsx_import_source: "hono/jsx/dom", aliases: &[("hono", "hono")] };

impl Settings {
    /// `None` if the project has no framework.
    pub fn read(project: &Project, definitions: &[Definition]) -> Option<Self> {
        let framework = match project.config.ui {
            Ui::Preact => &PREACT,
            Ui::React => &REACT,
            Ui::Solid => &SOLID,
            Ui::Hono => &HONO,
            Ui::None => return None,
        };
        let root = &project.root;
        let mut files = vec![root.join(CONFIG_FILE), root.join("package.json")];
        add_tsconfig(root.join("tsconfig.json"), &mut files);
        // It says nothing that the configuration does not, and may be about to change.
        files.retain(|file| !file.starts_with(project.output_folder()));
        let locks =
            root.ancestors().flat_map(|folder| LOCK_FILES.iter().map(|name| folder.join(name)));
        files.extend(locks.into_iter().find(|file| file.is_file()));
        let read_only = definitions.iter().filter(|it| it.is_read_only);
        Some(Self {
            framework,
            read_only_tools: read_only.map(|it| it.mcp_name.clone()).collect(),
            bridge: project.config.bridge,
            tailwind: lists_package(&root.join("package.json"), "tailwindcss"),
            files,
        })
    }

    /// Whether the build needs a compiler that only runs under Node.
    pub fn needs_node(&self) -> bool {
        self.tailwind || self.is_solid()
    }

    pub fn is_solid(&self) -> bool {
        self.framework.name == SOLID.name
    }
}

fn lists_package(manifest: &Path, name: &str) -> bool {
    let text = fs::read_to_string(manifest).unwrap_or_default();
    // esbuild reports a manifest that is not JSON, with the place.
    let manifest: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    ["dependencies", "devDependencies"].iter().any(|list| manifest[list].get(name).is_some())
}

/// Adds a tsconfig, and those that it extends by a relative path.
fn add_tsconfig(file: PathBuf, files: &mut Vec<PathBuf>) {
    if files.contains(&file) {
        return;
    }
    let text = fs::read_to_string(&file).unwrap_or_default();
    let folder = resolve(&file, "..");
    files.push(file);
    for base in extended(&text).filter(|base| base.starts_with('.')) {
        let extension = if base.ends_with(".json") { "" } else { ".json" };
        add_tsconfig(resolve(&folder, &format!("{base}{extension}")), files);
    }
}

/// The strings after each `"extends":`. A tsconfig has comments, so it is not read as JSON; a
/// match inside one only adds a file to watch.
fn extended(tsconfig: &str) -> impl Iterator<Item = &str> {
    tsconfig.split("\"extends\"").skip(1).flat_map(|rest| {
        let value = rest.trim_start_matches(|c: char| c == ':' || c.is_whitespace());
        let (value, count) = match value.strip_prefix('[') {
            Some(list) => (list.split(']').next().unwrap_or_default(), usize::MAX),
            None => (value, 1),
        };
        value.split('"').skip(1).step_by(2).take(count)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_tsconfig_extends() {
        let found = |text| extended(text).collect::<Vec<_>>();
        assert_eq!(found(r#"{ "extends": "./a", "x": "y" }"#), ["./a"]);
        assert_eq!(
            found("{ // note\r\n \"extends\" : [\"./a.json\",\n \"b\"], \"x\": [\"y\"] }"),
            ["./a.json", "b"]
        );
        assert!(found(r#"{ "include": ["a"] }"#).is_empty());
    }

    #[test]
    fn every_inlined_kind_of_file_has_a_type() {
        let declarations = include_str!("../../client/assets.d.ts");
        for extension in MEDIA.iter().chain(FONTS) {
            assert!(declarations.contains(&format!("\"*.{extension}\"")));
        }
    }
}
