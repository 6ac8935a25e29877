//! What `chapplin init` adds to an existing crate. `Cargo.toml` is the only file that it changes; for
//! any other that is already there, it tells the user what to add.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;
use toml::{Table, Value};
use walkdir::WalkDir;

use super::Scaffold;
use super::existing::{Crate, version_of};
use crate::codegen::model::Kind;
use crate::files::Files;
use crate::project::manifest::normalize;
use crate::project::{CONFIG_FILE, edit, relative, wiring};

#[derive(Default)]
pub struct Adoption {
    pub files: Files,
    /// The new files, relative to the crate.
    pub created: Vec<String>,
    /// The dependencies that were added, or given a feature.
    pub dependencies: Vec<String>,
    pub steps: Vec<Step>,
}

/// Something that is left for the user to do.
pub struct Step {
    pub instruction: String,
    /// The lines to copy, if any.
    pub code: String,
}

pub fn adopt(scaffold: &Scaffold, existing: &Crate) -> Result<Adoption> {
    let mut planner = Planner { scaffold, existing, adoption: Adoption::default() };
    planner.config()?;
    planner.dependencies()?;
    planner.versions()?;
    planner.build_script()?;
    if scaffold.has_views() {
        planner.views()?;
    }
    planner.gitignore()?;
    planner.main()?;
    Ok(planner.adoption)
}

struct Planner<'a> {
    scaffold: &'a Scaffold,
    existing: &'a Crate,
    adoption: Adoption,
}

impl Planner<'_> {
    fn config(&mut self) -> Result<()> {
        if self.exists(CONFIG_FILE) {
            return Ok(());
        }
        let mut text = self.scaffold.render("project/chapplin.toml")?;
        for kind in Kind::ALL {
            let name = kind.plural();
            if holds_other_code(&self.path(name), kind) {
                let moved = format!("{name} = \"mcp/{name}\"");
                text = text.replace(&format!("# {name} = \"{name}\""), &moved);
                self.create(&format!("mcp/{name}/.gitkeep"), "");
                self.step(
                    format!("Put {name} in mcp/{name}/, since {name}/ holds other Rust code."),
                    "",
                );
            }
        }
        self.create(CONFIG_FILE, &text);
        Ok(())
    }

    /// Adds those of a new project, and their features where the crate has the dependency already.
    fn dependencies(&mut self) -> Result<()> {
        let path = dunce::canonicalize(self.path("Cargo.toml"))?;
        let old = fs::read_to_string(&path).context("cannot read `Cargo.toml`")?;
        let template: toml_edit::DocumentMut =
            self.scaffold.render("project/Cargo.toml")?.parse()?;
        let mut text = old.clone();
        for (name, entry) in template["dependencies"].as_table().into_iter().flatten() {
            let before = text.clone();
            if self.existing.manifest.has_dependency(name) {
                let features = entry.get("features").and_then(|it| it.as_array());
                for feature in features.into_iter().flatten().filter_map(|it| it.as_str()) {
                    if !self.existing.has_feature(name, feature) {
                        text = edit::with_feature(&text, name, feature)?;
                    }
                }
            } else {
                text = edit::with_dependency(&text, name, entry.to_string().trim())?;
            }
            if text != before {
                self.adoption.dependencies.push(name.to_owned());
            }
            if self.existing.dependency_key(name, "optional") == Some(&Value::Boolean(true)) {
                self.step(
                    format!(
                        "In Cargo.toml, `{name}` is optional: the server needs it in every build."
                    ),
                    "",
                );
            }
        }
        if text != old {
            self.adoption.files.add(path, text);
        }
        Ok(())
    }

    /// The requirements that clash with the runtime's. Raising them may break the user's code.
    fn versions(&mut self) -> Result<()> {
        let ours: Table = toml::from_str(include_str!("../../Cargo.toml"))?;
        let reasons = [
            ("rmcp", "or remove it and use `chapplin::rmcp`"),
            ("schemars", "whose `JsonSchema` the runtime asks for"),
        ];
        for (name, reason) in reasons {
            let requirement = version_of(&ours["dependencies"][name]).unwrap_or_default();
            let version = Version::parse(requirement.trim_start_matches('='))?;
            if !self.existing.admits(name, &version) {
                self.step(format!("In Cargo.toml, move `{name}` to {version}, {reason}."), "");
            }
        }
        let needed = env!("CARGO_PKG_RUST_VERSION");
        let parts =
            |version: &str| Vec::from_iter(version.split('.').map(|it| it.parse::<u32>().ok()));
        if self.existing.package_key("rust-version").is_some_and(|it| parts(it) < parts(needed)) {
            self.step(format!("In Cargo.toml, raise `rust-version` to {needed}."), "");
        }
        Ok(())
    }

    fn build_script(&mut self) -> Result<()> {
        let (manifest, root) = (&self.existing.manifest, &self.scaffold.root);
        if wiring::runs_check(manifest) {
            return Ok(());
        }
        let Some(script) = wiring::build_script(manifest).map(|it| normalize(&it)) else {
            self.step("In Cargo.toml, remove `build = false`, and run `chapplin init` again.", "");
            return Ok(());
        };
        let name = relative(root, &script);
        if name != "build.rs" || !self.create(&name, &self.scaffold.render("project/build.rs")?) {
            let check = relative(script.parent().unwrap_or(root), &root.join(".chapplin/check.rs"));
            let code = format!(
                "mod check {{\n    include!({check:?});\n}}\n\n// In `main`:\ncheck::run();"
            );
            self.step(format!("Add to {name}:"), code);
        }
        Ok(())
    }

    fn views(&mut self) -> Result<()> {
        let package = self.scaffold.render("ui/package.json")?;
        if !self.create("package.json", &package) {
            let wanted: serde_json::Value = serde_json::from_str(&package)?;
            let present: serde_json::Value =
                serde_json::from_str(&self.read("package.json")).unwrap_or_default();
            let tables = ["dependencies", "devDependencies"];
            let packages = tables.iter().filter_map(|it| wanted[it].as_object()).flatten();
            let missing =
                packages.filter(|(name, _)| tables.iter().all(|it| present[it][name].is_null()));
            let lines: Vec<_> =
                missing.map(|(name, version)| format!("{name:?}: {version}")).collect();
            if !lines.is_empty() {
                self.step("Add to `devDependencies` in package.json:", lines.join(",\n"));
            }
        }
        let tsconfig = self.scaffold.render("project/tsconfig.json")?;
        if !self.create("tsconfig.json", &tsconfig)
            && !self.read("tsconfig.json").contains(".chapplin")
        {
            self.step("To check the views' types, run:", "npx tsc -p .chapplin");
        }
        Ok(())
    }

    fn gitignore(&mut self) -> Result<()> {
        let wanted = self.scaffold.render("project/gitignore")?;
        if self.create(".gitignore", &wanted) {
            return Ok(());
        }
        let present = self.read(".gitignore");
        let is_present = |line: &str| {
            present.lines().any(|it| it.trim().trim_matches('/') == line.trim_matches('/'))
        };
        let missing: Vec<_> = wanted.lines().filter(|line| !is_present(line)).collect();
        if !missing.is_empty() {
            self.step("Add to .gitignore:", missing.join("\n"));
        }
        Ok(())
    }

    fn main(&mut self) -> Result<()> {
        if wiring::includes_register(&self.existing.manifest) {
            return Ok(());
        }
        let main = self.scaffold.render("init/main.rs")?;
        if self.existing.has_binary() || !self.create("src/main.rs", &main) {
            self.step(
                "Have the server's `main` register the definitions and run. In src/main.rs:",
                main,
            );
        }
        Ok(())
    }

    /// Adds a file, unless something has its name.
    fn create(&mut self, name: &str, text: &str) -> bool {
        let is_free = !self.exists(name);
        if is_free {
            self.adoption.files.add(self.path(name), text);
            self.adoption.created.push(name.to_owned());
        }
        is_free
    }

    fn step(&mut self, instruction: impl Into<String>, code: impl Into<String>) {
        self.adoption.steps.push(Step { instruction: instruction.into(), code: code.into() });
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scaffold.root.join(name)
    }

    fn exists(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name))
            .unwrap_or_default()
            .trim_start_matches('\u{feff}')
            .to_owned()
    }
}

/// Whether `folder` has Rust files and no definition, as a `tools/` of helper programs does. `gen` would
/// make them modules of the server.
fn holds_other_code(folder: &Path, kind: Kind) -> bool {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let mut sources =
        entries.filter(|it| it.path().extension().is_some_and(|it| it == "rs")).peekable();
    let call = format!("define_{}", kind.noun());
    let defines = |file: walkdir::DirEntry| {
        fs::read_to_string(file.path()).is_ok_and(|it| it.contains(&call))
    };
    sources.peek().is_some() && !sources.any(defines)
}
