//! The OpenAPI importer: read, normalize, check, render. It returns files as values.

mod body;
mod document;
mod model;
mod names;
mod operation;
#[allow(dead_code, unused_imports, reason = "the importer only asks whether a pattern compiles")]
#[path = "../runtime/schema/pattern/mod.rs"]
mod pattern;
mod render;
mod rules;
mod schema;
mod security;
mod select;
mod tool;
mod types;
mod update;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::codegen::{MAX_HOST_NAME, is_keyword};
use crate::diagnostic::Diagnostic;
use crate::project::Project;
pub use document::Document;
use document::{Problem, items, text};
use names::Scope;
use operation::Operation;
use security::Security;
use select::Candidate;
pub use select::{MAX_UNASKED, Selection};
use types::Types;
use update::Record;
pub use update::{RECORD_FILE, Update};

/// An API's name starts each of its tools' names, which must have room for the rest.
const MAX_API_NAME: usize = 24;
/// Finding an error's place takes another pass over the text.
const MAX_ERRORS: usize = 10;

pub struct Request<'a> {
    /// As [`api_name`] gives it.
    pub name: &'a str,
    /// The folder to write, relative to the project.
    pub folder: &'a str,
    pub selection: Selection,
    pub always_authenticate: bool,
}

#[derive(Default)]
pub struct Import {
    /// Empty if a diagnostic is an error.
    pub update: Update,
    pub diagnostics: Vec<Diagnostic>,
    pub tools: usize,
    /// Routes, each with the reason.
    pub skipped: Vec<(String, String)>,
    /// The environment variables that the tools read, but for one that only overrides the server.
    pub variables: BTreeSet<String>,
}

/// The name of an API's folder, from what the user typed.
pub fn api_name(typed: &str) -> Result<String, String> {
    let name = typed.to_ascii_lowercase().replace('-', "_");
    let is_word = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric());
    if !name.split('_').all(is_word) || !name.starts_with(char::is_alphabetic) {
        Err("use letters, digits, `-` and `_`, and start with a letter".into())
    } else if name.len() > MAX_API_NAME {
        Err(format!("use at most {MAX_API_NAME} characters, as it starts each tool's name"))
    } else if is_keyword(&name) || name == "tools" || !Scope::of_modules().insert(&name) {
        Err("a module cannot have this name here".into())
    } else {
        Ok(name)
    }
}

pub fn plan(project: &Project, document: &Document, request: &Request) -> Result<Import> {
    let folder = project.path(request.folder);
    let mut record = Record::read(&folder, request.folder)?;
    record.always_authenticate |= request.always_authenticate;
    let prefix = request.name.to_ascii_uppercase();

    let (operations, unread_paths) = operation::all(document);
    if operations.is_empty() && unread_paths.is_empty() {
        let error = document.error(&document.root["paths"], "the document has no operations");
        bail!(error.help("tools are made of what is under `paths`"));
    }
    let mut security = Security::new(document, &operations, &prefix, record.always_authenticate);
    let mut import = Import::default();
    import
        .diagnostics
        .extend(security_warning(document, &operations).filter(|_| !record.always_authenticate));
    import.diagnostics.extend(security.undefined.iter().take(MAX_ERRORS).map(|scheme| {
        let guess = &security.credentials[0].constant;
        Diagnostic::warning(format!("the document does not define the security scheme {scheme:?}"))
            .help(format!("`{guess}` of `client.rs` is sent in its place: check that"))
    }));
    let candidates = candidates(operations, request.name, &record, &folder);
    let wanted = request.selection.apply(&candidates)?;

    // Every operation is built, so that a shared type is the same whatever is selected.
    let mut types = Types::new(document);
    let mut tools = Vec::new();
    let mut problems: Vec<_> =
        unread_paths.into_iter().map(|(path, it)| (path.to_owned(), it)).collect();
    for (Candidate { operation, module, tool_name, .. }, is_wanted) in
        candidates.into_iter().zip(wanted)
    {
        match tool::build(document, &operation, (&module, tool_name), &mut types, &mut security) {
            _ if !is_wanted => {}
            Ok(tool) => tools.push(tool),
            Err(problem) => problems.push((operation.route(), problem)),
        }
    }
    types.keep_keys_within_unions();
    if !import.report(document, problems) || tools.is_empty() {
        return Ok(import);
    }

    let url_variable = format!("{prefix}_BASE_URL");
    let server = operation::server(document);
    let usable_server = server.as_deref().filter(|it| operation::is_absolute(it));
    if usable_server.is_none() {
        let found = server.as_ref().map(|it| format!(", only {it:?}")).unwrap_or_default();
        let warning =
            Diagnostic::warning(format!("the document has no full address for the API{found}"));
        import.diagnostics.push(warning.help(format!("set `{url_variable}`, with any base path")));
        import.variables.insert(url_variable.clone());
    }
    let used: BTreeSet<_> = tools.iter().flat_map(render::credentials).collect();
    let credentials = security.credentials.iter().filter(|it| used.contains(&it.constant));
    import.variables.extend(credentials.flat_map(|it| it.variables.clone()));

    let client = render::Client {
        title: text(&document.root["info"]["title"]).unwrap_or(request.name),
        url_variable: &url_variable,
        server: usable_server,
        credentials: &security.credentials,
    };
    let mut files = render::files(&client, &tools, &types.items);
    update::format(&project.root, &mut files)?;
    import.tools = tools.len();
    import.update = record.update(&folder, files)?;
    Ok(import)
}

impl Import {
    /// False if the document is broken.
    fn report(&mut self, document: &Document, problems: Vec<(String, Problem)>) -> bool {
        let mut places = BTreeSet::new();
        for (route, problem) in problems {
            let route = route.escape_debug().to_string();
            match problem {
                Problem::Unsupported(reason) => self.skipped.push((route, reason)),
                Problem::Invalid(value, rule) => {
                    if places.len() < MAX_ERRORS && places.insert(std::ptr::from_ref(value)) {
                        let help = match route.contains(' ') {
                            true => format!("fix the document, or add `--except '{route}'`"),
                            false => "fix the document".to_owned(),
                        };
                        self.diagnostics.push(document.error(value, &rule).help(help));
                    }
                }
            }
        }
        places.is_empty()
    }
}

/// Names are settled over the whole document, so that they do not depend on the selection.
fn candidates<'a>(
    operations: Vec<Operation<'a>>,
    api: &str,
    record: &Record,
    folder: &Path,
) -> Vec<Candidate<'a>> {
    let mut modules = Scope::of_modules();
    modules.insert(api);
    let candidates = operations.into_iter().map(|operation| {
        let of_route = operation.route().replace('{', " by ");
        let id = operation.id().filter(|it| it.contains(|it: char| it.is_ascii_alphabetic()));
        let name = names::snake(id.unwrap_or(&of_route), "operation");
        let with_method = format!("{}_{name}", operation.method);
        let wanted = if is_keyword(name.trim_end_matches('_')) {
            vec![with_method.trim_end_matches('_')]
        } else {
            vec![name.as_str()]
        };
        let module = modules.claim(&wanted, "_", MAX_HOST_NAME - api.len() - 1);
        let is_imported = record.has(folder, &format!("{module}.rs"));
        Candidate { operation, tool_name: format!("{api}_{module}"), module, is_imported }
    });
    candidates.collect()
}

/// Documents that a program wrote often declare credentials, and then use them almost nowhere.
fn security_warning(document: &Document, operations: &[Operation]) -> Option<Diagnostic> {
    let root = &document.root;
    let has_schemes = root["components"]["securitySchemes"]
        .as_object()
        .or(root["securityDefinitions"].as_object());
    has_schemes.filter(|it| !it.is_empty())?;
    let without =
        operations.iter().filter(|it| it.inherited(document, "security").is_empty()).count();
    let is_odd = without == operations.len()
        || !items(&root["security"]).is_empty() && without * 2 > operations.len();
    is_odd.then(|| {
        let text = format!(
            "the document has credentials, but says that {without} of its {} operations take none",
            operations.len()
        );
        Diagnostic::warning(text)
            .help("if they do need them, import again with `--always-authenticate`")
    })
}
