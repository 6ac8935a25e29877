//! `chapplin import`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{generate, print};
use crate::diagnostic::{Diagnostic, has_errors};
use crate::files::Files;
use crate::import::{self, Document, Import, MAX_UNASKED, Request, Selection};
use crate::project::{Project, edit};
use crate::scaffold::library;

/// What the imported files use besides chapplin.
const DEPENDENCIES: [(&str, &str); 3] = [
    ("schemars", r#""1""#),
    ("serde", r#"{ version = "1", features = ["derive"] }"#),
    ("serde_json", r#""1""#),
];

/// Write tools for an API that exists
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin import openapi shop.yaml --name shop")]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    Openapi(OpenApi),
}

/// Write a tool for each operation of an OpenAPI 3 or Swagger 2 document
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin import openapi shop.yaml --name shop
  chapplin import openapi api.json --name chat --tag messages --only getUser
  chapplin import openapi large.json --name cloud --all --crate

The tools go into tools/API/. They read API_BASE_URL, and API_TOKEN or API_USERNAME and API_PASSWORD.
Importing again updates the files that you have not edited.")]
struct OpenApi {
    /// The document, in JSON or YAML
    file: PathBuf,
    /// The name of the tools' folder, which also starts their names and their variables
    #[arg(long, value_name = "API", value_parser = import::api_name)]
    name: String,
    /// Import the operations that have this tag
    #[arg(long)]
    tag: Vec<String>,
    /// Import this operation: its operationId, or a route such as 'GET /pets'
    #[arg(long, value_name = "OPERATION")]
    only: Vec<String>,
    /// Leave this operation out
    #[arg(long, value_name = "OPERATION")]
    except: Vec<String>,
    /// Import every operation, even more than 40
    #[arg(long, conflicts_with_all = ["tag", "only"])]
    all: bool,
    /// Send credentials also where the document asks for none
    #[arg(long)]
    always_authenticate: bool,
    /// Put the tools in this library, which is made if need be [default: the API's name]
    #[arg(long = "crate", value_name = "NAME")]
    library: Option<Option<String>>,
}

/// `start` is the folder that the file's path is relative to.
pub fn run(project: &Project, start: &Path, args: Args) -> Result<()> {
    let Source::Openapi(OpenApi {
        file,
        name,
        tag,
        only,
        except,
        all,
        always_authenticate,
        library,
    }) = args.source;
    let shown = file.to_string_lossy().replace('\\', "/");
    if shown.starts_with("http://") || shown.starts_with("https://") {
        let help = "download it, and keep it with the project for the next import";
        bail!(Diagnostic::error("the document must be a file").help(help));
    }
    let document = Document::read(&start.join(&file), &shown)?;
    let library = library.map(|it| it.unwrap_or_else(|| name.clone()));
    let (library, new_crate) = destination(project, &name, library.as_deref())?;
    let new_crate = new_crate.begin()?;
    let folder = match &library {
        Some(library) => format!("{library}/tools/{name}"),
        None => format!("{}/{name}", project.config.tools),
    };
    let selection = Selection { tags: tag, only, except, all };
    let request = Request { name: &name, folder: &folder, selection, always_authenticate };
    let mut import = import::plan(project, &document, &request)?;

    import.diagnostics.iter().for_each(print::diagnostic);
    for (route, reason) in &import.skipped {
        print::status("Skipped", format_args!("{route}: {reason}"));
    }
    if has_errors(&import.diagnostics) {
        bail!("`{shown}` is not a valid document; nothing was written");
    }
    if import.tools == 0 {
        bail!("no operation could be imported; nothing was written");
    }

    let manifest = project.path(library.as_deref().unwrap_or(".")).join("Cargo.toml");
    let old = fs::read_to_string(&manifest).context("cannot read `Cargo.toml`")?;
    let mut new = edit::with_feature(&old, "chapplin", "api")?;
    for (name, value) in DEPENDENCIES {
        new = edit::with_dependency(&new, name, value)?;
    }
    import.update.files.add(manifest, new);
    // If `gen` fails, as on a name that another tool has, the import is undone.
    let transaction = import.update.files.begin()?;
    generate::run(project, &generate::Args { no_bundle: true, ..Default::default() })?;
    transaction.commit();
    new_crate.commit();
    summarize(&import, &folder, library.is_some());
    Ok(())
}

/// The folder of the library to import into, if any, and its files if it is new.
fn destination(
    project: &Project,
    api: &str,
    library: Option<&str>,
) -> Result<(Option<String>, Files)> {
    let existing = project.crates()?.into_iter().find(|it| match library {
        Some(name) => it.is_called(name),
        None => project.path(&it.join(&format!("tools/{api}/{}", import::RECORD_FILE))).exists(),
    });
    Ok(match (existing, library) {
        (None, Some(name)) => (Some(library::folder(name)), library::files(project, name)?),
        (existing, _) => (existing.map(|it| it.folder), Files::default()),
    })
}

fn summarize(import: &Import, folder: &str, is_in_library: bool) {
    let update = &import.update;
    for (verb, paths) in [("Updated", &update.changed), ("Removed", &update.removed)] {
        paths.iter().for_each(|path| print::status(verb, format_args!("{folder}/{path}")));
    }
    for (path, reason) in &update.kept {
        print::status("Kept", format_args!("{folder}/{path}: {reason}"));
    }
    let (tools, added) =
        (print::count(import.tools, "tool"), print::count(update.added.len(), "new file"));
    let skipped = match import.skipped.len() {
        0 => String::new(),
        count => format!(", {} skipped", print::count(count, "operation")),
    };
    print::status("Imported", format_args!("{tools} into {folder}/ ({added}{skipped})"));
    if !update.kept.is_empty() {
        print::line("\nTo get the document's version of a kept file, delete it and import again.");
    }
    if update.added.is_empty() {
        return;
    }
    print::line("\nThe annotations are guesses from each method and name: review them.");
    if import.tools > MAX_UNASKED {
        print::line("With this many tools, consider `Server::search_tools`.");
        if !is_in_library {
            print::line(format_args!(
                "To keep rebuilds quick, delete {folder}/ and import with `--crate`."
            ));
        }
    }
    let variables = Vec::from_iter(import.variables.iter().map(String::as_str)).join(", ");
    match variables.is_empty() {
        true => print::line("Next: run `chapplin dev`."),
        false => {
            print::line(format_args!("Next: set {variables} in `.env`, and run `chapplin dev`."))
        }
    }
}
