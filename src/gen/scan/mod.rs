//! From the three folders to the model: which files are definitions, and what each one says.

mod calls;
mod definition;
mod library;
pub mod mount;
mod state;
mod walk;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::model::{Definition, Kind, Library, Model, Undeclared};
use super::rust::cfg::{self, Presence};
use super::rust::{ItemId, ModuleId, Program};
use crate::diagnostic::{Diagnostic, Place};
use crate::project::crates::Crate;
use crate::project::{CONFIG_FILE, Config};
use definition::Exposed;

/// A definition's handler, for the types to be read from.
pub struct Handler {
    pub scope: ModuleId,
    pub expression: syn::Expr,
    /// Whether the tool gives its own output schema, and so sends its output as it is.
    pub has_output_schema: bool,
}

/// Returns the model, still without types, and the handler of each of its definitions.
pub fn scan(program: &mut Program, crates: Vec<Crate>) -> (Model, Vec<Handler>) {
    let mut scan = Scan {
        program,
        model: Model::default(),
        handlers: Vec::new(),
        reached: HashSet::new(),
        read: Vec::new(),
    };
    let mut folders = own_folders(scan.program);
    for dependency in crates {
        let Some(register) = library::register(scan.program, &dependency) else { continue };
        folders.extend(Kind::ALL.map(|kind| Folder {
            kind,
            library: Some(scan.model.libraries.len()),
            register,
            name: kind.plural().to_owned(),
            path: dependency.join(kind.plural()),
        }));
        scan.model.libraries.push(Library { dependency, mounts: Vec::new() });
    }
    // Every folder is mounted before any name is resolved, as one may use another's modules.
    let mounted: Vec<_> = folders.iter().map(|folder| scan.mount(folder)).collect();
    for (folder, (module, stems)) in folders.iter().zip(mounted) {
        scan.folder(folder, module, stems);
    }
    for (module, kind, exposed) in &scan.read {
        definition::refuse_hidden(scan.program, *module, *kind, exposed.as_ref(), &scan.reached);
    }
    (scan.model, scan.handlers)
}

fn own_folders(program: &mut Program) -> Vec<Folder> {
    let project = program.project;
    let folder = |kind: Kind| {
        let name = kind.folder(&project.config).to_owned();
        // A default folder may be missing, but a configured one that is missing is probably a typo.
        if name != kind.folder(&Config::default()) && !project.root.join(&name).exists() {
            let warning = Diagnostic::warning(format!("the folder `{name}` does not exist"))
                .in_file(CONFIG_FILE)
                .help("create it, or correct its name");
            program.diagnostics.push(warning);
        }
        Folder { kind, library: None, register: program.register, path: name.clone(), name }
    };
    Kind::ALL.map(folder).into()
}

/// One of the three folders of the server or of a library.
pub struct Folder {
    kind: Kind,
    library: Option<usize>,
    register: ModuleId,
    /// Relative to its crate.
    name: String,
    /// Relative to the project.
    path: String,
}

struct Scan<'a, 'p> {
    program: &'a mut Program<'p>,
    model: Model,
    handlers: Vec<Handler>,
    /// The functions that have a part in some definition.
    reached: HashSet<ItemId>,
    /// Each file that was read, with its folder's kind and the call that it exposes.
    read: Vec<(ModuleId, Kind, Option<Place>)>,
}

/// The module tree below one folder.
#[derive(Default)]
struct Tree {
    files: HashMap<PathBuf, ModuleId>,
    /// The module that declares the files of each folder.
    owners: HashMap<PathBuf, ModuleId>,
    /// Folders of modules that are test code or could not be parsed.
    skipped: HashSet<PathBuf>,
}

impl Scan<'_, '_> {
    /// The folder's module, and the paths of its Rust files within it, without `.rs`.
    fn mount(&mut self, folder: &Folder) -> (ModuleId, Vec<String>) {
        let files = walk::files(self.program.project, &folder.path, &mut self.program.diagnostics);
        let rust: Vec<_> =
            files.iter().map(String::as_str).filter(|it| it.ends_with(".rs")).collect();
        let (module, mount) = mount::folder(self.program, folder, &rust);
        match folder.library {
            Some(index) => self.model.libraries[index].mounts.push(mount),
            None => self.model.mounts.push(mount),
        }
        self.model.files.extend(files.iter().map(|file| format!("{}/{file}", folder.path)));
        let mut stems: Vec<_> =
            rust.iter().map(|it| it[..it.len() - ".rs".len()].to_owned()).collect();
        stems.sort();
        (module, stems)
    }

    fn folder(&mut self, folder: &Folder, root: ModuleId, path_names: Vec<String>) {
        let project = self.program.project;
        let tree = self.tree(root);
        for path_name in path_names {
            let path = project.path(&format!("{}/{path_name}.rs", folder.path));
            match tree.files.get(&path) {
                Some(&module) => self.file(folder, module, path_name),
                None if path.ancestors().any(|folder| tree.skipped.contains(folder)) => {}
                None => {
                    let owner = path.ancestors().find_map(|folder| tree.owners.get(folder));
                    self.undeclared(folder.kind, *owner.unwrap_or(&root), path);
                }
            }
        }
    }

    fn tree(&mut self, root: ModuleId) -> Tree {
        let mut tree = Tree::default();
        let mut queue = vec![root];
        while let Some(id) = queue.pop() {
            self.program.load(id);
            let module = self.program.module(id);
            let file = module.location.file.as_ref();
            let folder = match file {
                Some(file) if !file.ends_with("mod.rs") => file.with_extension(""),
                _ => module.location.folder.clone(),
            };
            if module.broken || module.presence == Presence::Never {
                tree.skipped.insert(folder.clone());
            }
            // A file that is also declared by `#[path]` is registered under its shortest module path.
            let depth = |id| self.program.ancestors(id).count();
            if let Some(file) = file
                && tree.files.get(file).is_none_or(|&other| depth(id) < depth(other))
            {
                tree.files.insert(file.clone(), id);
            }
            tree.owners.entry(folder).or_insert(id);
            queue.extend(&module.children);
        }
        tree
    }

    fn file(&mut self, folder: &Folder, module: ModuleId, path_name: String) {
        let Folder { kind, library, register, .. } = *folder;
        let program = &mut *self.program;
        let exposed = definition::exposed(program, module, Some(kind), &mut self.reached);
        let call = exposed.as_ref().and_then(|it| it.call.as_ref());
        self.read.push((module, kind, call.map(|call| definition::place_of(program, call))));
        let app = match kind {
            Kind::Tool => definition::exposed(program, module, None, &mut self.reached),
            _ => None,
        };
        let stem = format!("{}/{path_name}", folder.path);
        let view = Some(format!("{stem}.tsx"))
            .filter(|it| kind == Kind::Tool && self.model.files.contains(it));
        let Some(Exposed {
            call: Some(call),
            condition,
            description,
            has_output_schema,
            is_read_only,
            ..
        }) = exposed
        else {
            return;
        };
        let Some((name, uri, handler)) = definition::arguments(program, kind, &call) else {
            return;
        };

        let mut modules: Vec<_> =
            program.ancestors(module).take_while(|&id| id != register).collect();
        modules.reverse();
        let modules: Vec<_> = modules.into_iter().map(|id| program.module(id)).collect();
        let private = modules.iter().find(|it| !program.is_visible(it.visibility, register));
        let error = private.and_then(|it| Some((&it.name, it.declaration.clone()?))).map(
            |(module, declaration)| {
                Diagnostic::error(format!(
                    "the {} `{}` is in a private module",
                    kind.noun(),
                    name.value
                ))
                .at(declaration, "private")
                .at(name.place.clone(), "so this cannot be registered")
                .help(format!("write `pub mod {};`", mount::identifier(module)))
            },
        );
        let app_condition = app
            .as_ref()
            .and_then(|it| it.condition.clone())
            .filter(|it| Some(it) != condition.as_ref());
        let conditions = modules.iter().flat_map(|it| it.conditions.clone()).chain(condition);
        let names: Vec<_> = modules.iter().map(|it| mount::identifier(&it.name)).collect();
        self.model.definitions.push(Definition {
            kind,
            library,
            path_name: match library {
                Some(index) => {
                    format!("@{}/{path_name}", self.model.libraries[index].dependency.name)
                }
                None => path_name,
            },
            mcp_name: name.value,
            file: format!("{stem}.rs"),
            view,
            name_place: name.place,
            uri,
            module: names.join("::"),
            condition: cfg::join("all", conditions.collect()),
            is_described: description.is_some(),
            is_read_only,
            description: description.flatten(),
            app: app.map(|app| app.place),
            app_condition,
            signature: Default::default(),
            states: state::needed(program, call.scope, handler),
        });
        program.diagnostics.extend(error);
        self.handlers.push(Handler {
            scope: call.scope,
            expression: handler.clone(),
            has_output_schema,
        });
    }

    /// A file that its folder's own module does not declare is no part of the crate.
    fn undeclared(&mut self, kind: Kind, owner: ModuleId, path: PathBuf) {
        let program = &mut *self.program;
        let module = program.load_undeclared(owner, path.clone());
        let Some(exposed) = definition::exposed(program, module, Some(kind), &mut self.reached)
        else {
            return;
        };
        let owner = program.module(owner);
        let Some(source) = &owner.source else { return };
        let stem = if path.ends_with("mod.rs") { path.parent().unwrap_or(&path) } else { &path };
        let name = mount::module_name(&stem.file_stem().unwrap_or_default().to_string_lossy());
        let is_found =
            name.is_ascii() && stem.with_extension("") == owner.location.folder.join(&name);
        let base = owner.location.file.as_deref().and_then(|file| file.parent());
        let relative = crate::project::relative(base.unwrap_or(&owner.location.folder), &path);
        let attribute = (!is_found).then(|| format!("#[path = {relative:?}]"));
        let item = format!("pub mod {};", mount::identifier(&name));
        let declaration: Vec<_> = attribute.into_iter().chain([item]).collect();
        let error =
            Diagnostic::error(format!("no module declares the file of this {}", kind.noun()))
                .at(exposed.place, "never compiled")
                .note(format!(
                    "as in any crate, `{}` declares the files of its folder",
                    source.path
                ))
                .help(format!("add `{}` to it", declaration.join(" ")));
        self.model.undeclared.push(Undeclared {
            file: program.project.relative(&path),
            owner: source.path.clone(),
            declaration,
            head_lines: owner.head.map_or(0, |it| it.end().line),
        });
        program.diagnostics.push(error);
    }
}
