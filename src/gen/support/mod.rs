//! The files in `.chapplin/` that come from the CLI rather than from the user's definitions.

#[expect(
    dead_code,
    reason = "`run` is for users' build scripts; the CLI shares `inventory` with them"
)]
mod build_check;
mod client_copy;
mod features;
mod parts;
mod prune;
mod runtime_copy;
mod runtime_manifest;

use std::path::Path;

use anyhow::{Result, bail};
use semver::Version;
use serde_json::json;

use super::Plan;
use super::model::Kind;
use super::render::type_roots;
use crate::assets;
use crate::diagnostic::Diagnostic;
use crate::project::config::Ui;
use crate::project::crates::Crate;
use crate::project::{OUTPUT_FOLDER, Project};
pub use build_check::{MAX_PATHS_TO_FOLDER, SKILLS_FOLDER, fnv1a, frontmatter, skill_inventory};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const GIT_ATTRIBUTES: &str = "* linguist-generated\n";
const VERSION_FILE: &str = "version";
/// One licence is enough to pass a copy on, and this is the short one.
const LICENSE: &str = concat!(
    "This folder is part of chapplin, which is licensed under MIT or Apache-2.0, at your option.\n\n",
    include_str!("../../../LICENSE-MIT")
);

/// What needs no scan, and so is worked out while that runs.
pub struct Inventory {
    /// The lines of `files.tsv` that list the three folders, as the build check sees them.
    lines: Vec<String>,
    runtime: Result<Option<runtime_copy::RuntimeCopy>>,
}

impl Inventory {
    pub fn of(project: &Project, crates: &[Crate]) -> Self {
        let config = &project.config;
        let mut lines = Vec::new();
        let own = Kind::ALL.map(|kind| kind.folder(config).to_owned());
        let others = crates.iter().flat_map(|it| Kind::ALL.map(|kind| it.join(kind.plural())));
        for folder in own.into_iter().chain(others) {
            lines.push(format!("folder\t{folder}"));
            let files = build_check::inventory(&project.root, &folder).into_iter();
            lines.extend(files.map(|(path, tags)| format!("file\t{path}\t{tags}")));
        }
        if super::skills::are_served(project) {
            lines.push(format!("skills\t{SKILLS_FOLDER}"));
            let files = skill_inventory(&project.root).into_iter();
            lines.extend(files.map(|(path, tags)| format!("file\t{path}\t{tags}")));
        }
        Self { lines, runtime: runtime_copy::of(project) }
    }
}

/// Adds to a plan whose model is complete.
pub fn add(project: &Project, inventory: Inventory, plan: &mut Plan) -> Result<()> {
    let output = project.output_folder();
    stamp_version(project, &output, plan)?;
    if let Some(runtime_copy::RuntimeCopy { owner, files }) = inventory.runtime? {
        // A workspace's members share one copy, in a `.chapplin` of its own at the root.
        if owner != project.root {
            stamp_version(project, &owner.join(OUTPUT_FOLDER), plan)?;
        }
        plan.files.extend(files);
    }
    // Owned even when empty, so that a copy is deleted once no manifest refers to it.
    plan.files.own(output.join("runtime"));
    plan.files.own(output.join("client"));
    if project.config.ui != Ui::None {
        add_client(project, plan)?;
    }
    for library in &plan.model.libraries {
        let output = project.path(&library.dependency.join(OUTPUT_FOLDER));
        plan.files.add(output.join(".gitattributes"), GIT_ATTRIBUTES);
    }
    add_build_check(project, inventory.lines, plan);
    Ok(())
}

/// Marks a `.chapplin` folder as written by this version, unless a newer one wrote it.
fn stamp_version(project: &Project, folder: &Path, plan: &mut Plan) -> Result<()> {
    let name = project.relative(folder);
    let stored = std::fs::read_to_string(folder.join(VERSION_FILE)).unwrap_or_default();
    let ours = Version::parse(VERSION)?;
    match Version::parse(stored.trim_start_matches('\u{feff}').trim()) {
        Ok(stored) if stored > ours => bail!(
            Diagnostic::error(format!("`{name}` was written by chapplin {stored}, and this is {ours}"))
                .note("an older runtime may lack what the project uses, so nothing was changed")
                .help(format!("install chapplin {stored} or newer; to go back on purpose, delete `{name}/{VERSION_FILE}`"))
        ),
        Ok(stored) if stored < ours => plan.notices.push(format!("the runtimes in `{name}` from {stored} to {ours}")),
        _ => {}
    }
    plan.files.add(folder.join(VERSION_FILE), format!("{VERSION}\n"));
    plan.files.add(folder.join(".gitignore"), "/apps/\n");
    plan.files.add(folder.join(".gitattributes"), GIT_ATTRIBUTES);
    Ok(())
}

fn add_client(project: &Project, plan: &mut Plan) -> Result<()> {
    let (output, config) = (project.output_folder(), &project.config);
    let client = output.join("client");
    client_copy::add(config, &client, &mut plan.files);
    // No build reads this copy. Edition 1 has it in git already, and its CI runs `tsc` before any `gen`.
    if config.is_strict() {
        plan.files.add(client.join(".gitignore"), "*\n");
        let why =
            "// tsconfig.json names this file, so that `tsc` tells a fresh clone what to do.\n";
        plan.files.add(client.join("run-chapplin-gen.d.ts"), why);
        plan.ignored = Some(client);
    }
    let crates = || plan.model.libraries.iter().map(|it| &it.dependency);
    let tools = std::iter::once(config.tools.clone()).chain(crates().map(|it| it.join("tools")));
    let include =
        std::iter::once("./types/**/*".to_owned()).chain(tools.map(|it| format!("../{it}/**/*")));
    let list = |paths: Vec<String>| {
        paths.iter().map(|it| json!(it).to_string()).collect::<Vec<_>>().join(", ")
    };
    let values = json!({
        "ui": config.ui,
        "bridge": config.bridge,
        "client_is_ignored": config.is_strict(),
        "roots": list(type_roots(crates())),
        "include": list(include.collect()),
    });
    plan.files.add(output.join("tsconfig.json"), assets::render("ui/tsconfig.json.tera", &values)?);
    if config.ui != Ui::None {
        let vitest = assets::render("ui/vitest.config.js.tera", &values)?;
        plan.files.add(output.join("vitest.config.js"), vitest);
    }
    Ok(())
}

fn add_build_check(project: &Project, inventory: Vec<String>, plan: &mut Plan) {
    let mut lines =
        vec![format!("# Written by `chapplin gen`, and read by {OUTPUT_FOLDER}/check.rs.")];
    lines.extend(inventory);
    let with_views = plan.model.definitions.iter().filter(|it| it.view.is_some());
    lines.extend(with_views.map(|tool| format!("view\t{}", tool.path_name)));
    plan.files.add(project.root.join(build_check::RECORD), lines.join("\n") + "\n");

    // `include!` takes no inner doc comments.
    let check = include_str!("build_check.rs").replace("//!", "//");
    let header = "// Written by `chapplin gen`. Do not edit.\n//\n";
    plan.files.add(project.output_folder().join("check.rs"), header.to_owned() + &check);
}
