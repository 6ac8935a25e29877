//! `chapplin add`.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::{generate, print, usage_error};
use crate::assets;
use crate::codegen::model::{Kind, Model, Undeclared};
use crate::codegen::{self, MAX_HOST_NAME, fits_tool_name};
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::project::config::{self, Ui};
use crate::project::{CONFIG_FILE, Project, edit, npm};
use crate::scaffold::library;

/// rustfmt puts each argument of a call on a line of its own once they are wider than this.
const CALL_WIDTH: usize = 60;

/// Add a tool, a resource, a prompt, a skill, a crate, or authentication
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin add tool search --ui          tools/search.rs and tools/search.tsx
  chapplin add resource docs/readme      resources/docs/readme.rs
  chapplin add skill refund-policy       skills/refund-policy/SKILL.md
  chapplin add auth github               or keys, google, oidc, entra, auth0, keycloak, clerk, …
  chapplin add crate billing             a library in crates/billing, which compiles on its own
  chapplin add tool pay --crate billing  crates/billing/tools/pay.rs
  chapplin add crate ../shop/crates/tax  offer another server's library too")]
pub struct Args {
    kind: Addition,
    /// The new file within the folder of its kind, without `.rs`; a skill's or a crate's name; or a provider
    path: String,
    /// Give the tool a view
    #[arg(long)]
    ui: bool,
    /// Put the definition in this crate, and not in the server's own
    #[arg(long = "crate", value_name = "NAME")]
    library: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Addition {
    Tool,
    Resource,
    Prompt,
    Skill,
    Crate,
    Auth,
}

pub fn run(project: &Project, args: &Args) -> Result<()> {
    if args.ui && args.kind != Addition::Tool {
        bail!(usage_error("add", "`--ui` is for tools: only a tool can have a view"));
    }
    match args.kind {
        Addition::Tool => add_definition(project, Kind::Tool, args),
        Addition::Resource => add_definition(project, Kind::Resource, args),
        Addition::Prompt => add_definition(project, Kind::Prompt, args),
        _ if args.library.is_some() => {
            bail!(usage_error("add", "`--crate` is for a tool, a resource or a prompt"))
        }
        Addition::Auth => super::add_auth::run(project, &args.path),
        Addition::Skill => add_skill(project, &args.path),
        Addition::Crate => add_crate(project, &args.path),
    }
}

/// Skills are served from edition 2 on, so this raises the project's.
fn add_skill(project: &Project, name: &str) -> Result<()> {
    if let Some(rule) = codegen::skills::why_invalid(name) {
        bail!(usage_error("add", &format!("{rule}, as in `refund-policy`")));
    }
    let file = format!("{}/{name}/SKILL.md", codegen::SKILLS_FOLDER);
    if project.path(&file).symlink_metadata().is_ok() {
        bail!(
            Diagnostic::error(format!("`{file}` already exists"))
                .help("choose another name; nothing was written")
        );
    }
    let config = fs::read_to_string(project.path(CONFIG_FILE))
        .with_context(|| format!("cannot read `{CONFIG_FILE}`"))?;
    // Unquoted, YAML would read some names as a number, a boolean or null.
    let is_word =
        name.starts_with(char::is_alphabetic) && !matches!(name, "true" | "false" | "null");
    let values = json!({ "name": if is_word { name.to_owned() } else { format!("{name:?}") } });
    let mut files = Files::default();
    files.add(project.path(CONFIG_FILE), edit::with_latest_edition(&config)?);
    files.add(project.path(&file), assets::render("add/SKILL.md.tera", &values)?);
    let written = files.begin()?;
    let changed = Project::open(&project.root)?;
    if !codegen::skills::are_served(&changed) {
        bail!(
            "`{CONFIG_FILE}` puts definitions in `{}/`, so it cannot hold skills",
            codegen::SKILLS_FOLDER
        );
    }
    generate::run(&changed, &generate::Args { no_bundle: true, ..Default::default() })?;
    written.commit();
    print::status("Added", format_args!("the skill `{name}` in {file}"));
    if !project.config.is_strict() {
        print::status(
            "Updated",
            format_args!("{CONFIG_FILE} to edition {}", changed.config.edition),
        );
    }
    Ok(())
}

/// A plain name makes a crate, and a path adds one that exists.
fn add_crate(project: &Project, name: &str) -> Result<()> {
    let is_path = name.contains(['/', '\\']);
    let (folder, (name, files)) = match is_path {
        true => (name.to_owned(), library::existing(project, name)?),
        false => (library::folder(name), (name.to_owned(), library::files(project, name)?)),
    };
    let written = files.begin()?;
    let no_bundle = !is_path || !npm::missing(project)?.is_empty();
    generate::run(project, &generate::Args { no_bundle, ..Default::default() })?;
    written.commit();
    print::status("Added", format_args!("the crate `{name}` in {folder}"));
    if !is_path {
        print::line(format_args!("\nNext:\n  chapplin add tool NAME --crate {name}"));
    }
    Ok(())
}

/// The folder for this kind in the crate `name`, relative to the project.
fn folder_in_crate(project: &Project, name: &str, kind: Kind) -> Result<String> {
    match project.crates()?.iter().find(|it| it.is_called(name)) {
        Some(library) => Ok(library.join(kind.plural())),
        None => bail!(
            Diagnostic::error(format!("the server has no crate of definitions named `{name}`"))
                .help(format!("make it first: `chapplin add crate {name}`"))
        ),
    }
}

fn add_definition(project: &Project, kind: Kind, args: &Args) -> Result<()> {
    let ui = args.ui;
    let folder = &match &args.library {
        Some(name) => folder_in_crate(project, name, kind)?,
        None => kind.folder(&project.config).to_owned(),
    };
    let path_name = path_name(&args.path, folder).map_err(|rule| {
        usage_error("add", &format!("PATH {rule}, as in `search` or `billing/refund`"))
    })?;
    if ui && project.config.ui == Ui::None {
        bail!(
            Diagnostic::error(format!(
                "this project has no views, as `{CONFIG_FILE}` says `ui = \"none\"`"
            ))
            .help("leave out `--ui`, or name a framework there and add its npm packages")
        );
    }

    let name = mcp_name(kind, &path_name, &codegen::plan(project)?.model);
    let file = format!("{folder}/{path_name}.rs");
    let mut files = vec![(file.clone(), definition(kind, &path_name, &name)?)];
    if ui {
        let twin = json!(format!("./{}.rs", stem(&path_name))).to_string();
        let view =
            assets::render("view/add.tsx.tera", &json!({ "ui": project.config.ui, "twin": twin }))?;
        files.push((format!("{folder}/{path_name}.tsx"), view));
    }

    let mut edits = Edits::default();
    for (file, text) in &files {
        edits.create(project, file, text)?;
    }
    let undeclared = codegen::plan(project)?.model.undeclared;
    let undeclared = undeclared.iter().find(|it| it.file == file);
    if let Some(undeclared) = undeclared {
        edits.declare(project, undeclared)?;
    }
    let no_bundle = !ui || !npm::missing(project)?.is_empty();
    generate::run(project, &generate::Args { no_bundle, ..Default::default() })?;
    edits.keep();

    let files: Vec<_> = files.iter().map(|(file, _)| file.as_str()).collect();
    print::status("Added", format_args!("the {} `{name}` in {}", kind.noun(), files.join(" and ")));
    if let Some(undeclared) = undeclared {
        print::status("Declared", format_args!("its module in {}", undeclared.owner));
    }
    Ok(())
}

/// Also takes the file as a shell completes it: `tools/search.rs`.
fn path_name(path: &str, folder: &str) -> Result<String, &'static str> {
    let path = config::relative_path(path)?;
    let path = path.strip_suffix(".rs").unwrap_or(&path);
    let in_folder = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'));
    Ok(in_folder.unwrap_or(path).to_owned())
}

fn stem(path_name: &str) -> &str {
    path_name.rsplit('/').next().unwrap_or(path_name)
}

/// A name from the path that a tool may have, and that no other definition has.
fn mcp_name(kind: Kind, path_name: &str, model: &Model) -> String {
    let words: Vec<_> = path_name
        .split(|it| !fits_tool_name(it) || it == '.' && kind == Kind::Tool)
        .filter(|it| !it.is_empty())
        .collect();
    let mut base = if words.is_empty() { kind.noun().to_owned() } else { words.join("_") };
    base.truncate(MAX_HOST_NAME - "_9999".len());
    let is_taken = |name: &str| {
        let mut others = model.definitions.iter().filter(|it| it.kind == kind);
        others.any(|it| {
            it.mcp_name == name || it.uri.as_ref().is_some_and(|it| it.value == uri(name))
        })
    };
    let mut name = base.clone();
    for number in 2.. {
        if !is_taken(&name) {
            break;
        }
        name = format!("{base}_{number}");
    }
    name
}

fn uri(name: &str) -> String {
    format!("app://resources/{name}")
}

fn definition(kind: Kind, path_name: &str, name: &str) -> Result<String> {
    let mut arguments = vec![format!("{name:?}"), "run".to_owned()];
    if kind == Kind::Resource {
        arguments.insert(1, format!("{:?}", uri(name)));
    }
    let (arguments, indent) = match arguments.join(", ") {
        line if line.len() <= CALL_WIDTH => (line, "        "),
        _ => (format!("\n        {},\n    ", arguments.join(",\n        ")), "    "),
    };
    let title: String =
        stem(path_name).replace(['_', '-'], " ").chars().take(CALL_WIDTH / 2).collect();
    let values = json!({
        "call": format!("define_{}({arguments})", kind.noun()),
        "indent": indent,
        "title": format!("{:?}", codegen::capitalized(title.trim())),
    });
    assets::render(&format!("add/{}.rs.tera", kind.noun()), &values)
}

/// What was done to the project, which is undone unless it is kept.
#[derive(Default)]
struct Edits {
    /// Files and folders, each before the folder that holds it.
    created: Vec<PathBuf>,
    changed: Vec<(PathBuf, String)>,
}

impl Edits {
    fn create(&mut self, project: &Project, name: &str, text: &str) -> Result<()> {
        let path = project.path(name);
        let folder = path.parent().unwrap_or(&project.root);
        let missing = folder.ancestors().take_while(|it| it.symlink_metadata().is_err());
        self.created.splice(0..0, missing.map(Path::to_owned));
        let context = || format!("cannot write `{name}`");
        fs::create_dir_all(folder).with_context(context)?;
        let mut file = match fs::File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!(
                    Diagnostic::error(format!("`{name}` already exists"))
                        .help("choose another path; nothing was written")
                )
            }
            file => file.with_context(context)?,
        };
        self.created.insert(0, path);
        file.write_all(text.as_bytes()).with_context(context)
    }

    /// Inserts the `mod` item as a paragraph of its own, which rustfmt leaves where it is.
    fn declare(&mut self, project: &Project, undeclared: &Undeclared) -> Result<()> {
        let path = project.root.join(&undeclared.owner);
        let context = || format!("cannot change `{}`", undeclared.owner);
        let old = fs::read_to_string(&path).with_context(context)?;
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let text = old.trim_start_matches('\u{feff}');
        let mark = &old[..old.len() - text.len()];
        let (head, rest) = text
            .split_at(text.split_inclusive('\n').take(undeclared.head_lines).map(str::len).sum());
        let paragraphs = [
            head.trim_end(),
            &undeclared.declaration.join(line_end),
            rest.trim_matches(['\r', '\n']),
        ];
        let paragraphs: Vec<_> = paragraphs.into_iter().filter(|it| !it.is_empty()).collect();
        let new = format!("{mark}{}{line_end}", paragraphs.join(&line_end.repeat(2)));
        self.changed.push((path.clone(), old));
        fs::write(&path, new).with_context(context)
    }

    fn keep(mut self) {
        self.created.clear();
        self.changed.clear();
    }
}

impl Drop for Edits {
    fn drop(&mut self) {
        // The error that led here is the one to show.
        for (path, old) in &self.changed {
            let _ = fs::write(path, old);
        }
        for path in &self.created {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
    }
}
