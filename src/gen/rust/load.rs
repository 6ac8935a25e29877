//! The tree of modules: crate roots, and rustc's rules for finding the file of each module.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use syn::Attribute;

use super::cfg::{self, Presence};
use super::{
    Binding, Meaning, Module, ModuleId, Program, name_of, normalize, parse, string_literal,
};
use crate::diagnostic::Diagnostic;

#[derive(Debug, Clone, Default)]
pub struct Location {
    /// `None` for a module that is written inline or generated.
    pub file: Option<PathBuf>,
    /// Where the files of its children are.
    pub folder: PathBuf,
}

impl Location {
    /// A crate root, a `mod.rs` or a file named by `#[path]`: its children are beside it.
    pub fn beside(file: PathBuf) -> Self {
        Self { folder: file.parent().unwrap_or(&file).to_owned(), file: Some(file) }
    }

    /// Any other file: its children are in the folder of its name.
    pub fn below(file: PathBuf) -> Self {
        Self { folder: file.with_extension(""), file: Some(file) }
    }
}

impl Program<'_> {
    /// Reads the module's file, unless that has been done.
    pub fn load(&mut self, id: ModuleId) {
        let module = &mut self.modules[id.0];
        let (false, Some(file)) = (module.loaded, &module.location.file) else {
            return;
        };
        module.loaded = true;
        self.inputs.push(file.clone());
        let parsed = parse::read(file, self.project.relative(file)).and_then(|source| {
            let parsed = parse::parse(&source);
            module.source = Some(source);
            parsed
        });
        match parsed {
            Ok(mut file) => {
                let head = file.attrs.last().map(|it| it.bracket_token.span.close());
                let presence = cfg::apply(&mut file.attrs, self.features(id));
                let module = &mut self.modules[id.0];
                module.presence = module.presence.max(presence);
                module.conditions.extend(cfg::condition(&file.attrs));
                module.head = head;
                if presence != Presence::Never {
                    self.fill(id, file.items);
                }
            }
            Err(error) => {
                module.broken = true;
                self.diagnostics.push(error.into());
            }
        }
    }

    /// Adds a `pub mod` that `register.rs` will declare.
    pub fn mount(&mut self, parent: ModuleId, name: &str, location: Location) -> ModuleId {
        let id = self.add_module(name, Some(parent), self.module(parent).package, location);
        self.modules[parent.0].children.push(id);
        let binding = Binding {
            meaning: Meaning::Module(id),
            visibility: None,
            presence: Presence::On,
            condition: None,
        };
        self.bind(parent, name.to_owned(), binding);
        id
    }

    /// A file that no module declares, read as if `parent` did.
    pub fn load_undeclared(&mut self, parent: ModuleId, file: PathBuf) -> ModuleId {
        let package = self.module(parent).package;
        let id = self.add_module("_", Some(parent), package, Location::below(file));
        self.load(id);
        id
    }

    /// The scope of a function's body.
    pub fn block(&mut self, module: ModuleId, block: &syn::Block) -> ModuleId {
        let items = block.stmts.iter().filter_map(|statement| match statement {
            syn::Stmt::Item(item) => Some(item.clone()),
            _ => None,
        });
        let items: Vec<_> = items.collect();
        if items.is_empty() {
            return module;
        }
        let location = Location { file: None, ..self.module(module).location.clone() };
        let id = self.add_module("", Some(module), self.module(module).package, location);
        self.fill(id, items);
        id
    }

    pub(super) fn library(&mut self, package: usize) -> Option<ModuleId> {
        if let Some(&id) = self.libraries.get(&package) {
            return Some(id);
        }
        let location = Location::beside(self.packages.local[package].library_root()?);
        let name = self.packages.local[package].library_name.clone();
        let id = self.add_module(&name, None, package, location);
        self.libraries.insert(package, id);
        Some(id)
    }

    /// The `register.rs` of the server's dependency `name`, unless that has no library.
    pub fn register_of_dependency(&mut self, name: &str) -> Option<ModuleId> {
        let root = self.library(self.packages.dependency(0, name)?.local?)?;
        Some(self.register_below(root))
    }

    fn register_below(&mut self, root: ModuleId) -> ModuleId {
        let package = self.module(root).package;
        if package != 0 && !self.registers.contains_key(&package) {
            let id = self.add_module("register", Some(root), package, Location::default());
            self.registers.insert(package, id);
        }
        self.register_beside(root)
    }

    /// The root of the crate that mounts `register.rs`.
    pub(super) fn server_crate(&mut self) -> ModuleId {
        let package = &self.packages.local[0];
        let mut roots = package.binary_roots(self.project.config.bin.as_deref());
        let library = package.library_root();
        roots.extend(library.clone());
        let mounts = |root: &&PathBuf| roots.len() == 1 || mounts_register(root);
        let root = roots.iter().find(mounts).or(roots.last()).cloned();
        if root == library
            && let Some(id) = self.library(0)
        {
            return id;
        }
        self.add_module("crate", None, 0, root.map(Location::beside).unwrap_or_default())
    }

    pub(super) fn add_module(
        &mut self,
        name: &str,
        parent: Option<ModuleId>,
        package: usize,
        location: Location,
    ) -> ModuleId {
        let inline_in = parent.filter(|_| location.file.is_none());
        self.modules.push(Module {
            name: name.to_owned(),
            parent,
            package,
            visibility: None,
            presence: Presence::On,
            conditions: Vec::new(),
            declaration: None,
            source: inline_in.and_then(|parent| self.module(parent).source.clone()),
            location,
            head: None,
            broken: false,
            children: Vec::new(),
            items: Vec::new(),
            impls: Vec::new(),
            loaded: false,
            names: HashMap::new(),
            globs: Vec::new(),
        });
        ModuleId(self.modules.len() - 1)
    }

    /// Adds the module of a `mod` item, and finds its file.
    pub(super) fn declare(
        &mut self,
        parent: ModuleId,
        item: syn::ItemMod,
        visibility: Option<ModuleId>,
        presence: Presence,
    ) -> ModuleId {
        let name = name_of(&item.ident);
        let Location { file, folder } = &self.module(parent).location;
        let base = file.as_deref().and_then(Path::parent).unwrap_or(folder);
        let location = match (path_attribute(&item.attrs), &item.content) {
            (Some(path), None) if is_register(&path) => {
                return self.register_below(self.crate_root(parent));
            }
            (Some(path), None) => Location::beside(normalize(&base.join(path))),
            (Some(path), Some(_)) => Location { file: None, folder: normalize(&base.join(path)) },
            (None, Some(_)) => Location { file: None, folder: folder.join(&name) },
            (None, None) => match folder.join(&name).join("mod.rs") {
                file if file.is_file() => Location::beside(file),
                _ => Location::below(folder.join(format!("{name}.rs"))),
            },
        };
        let declaration = self.place(parent, item.ident.span());
        let is_cycle = location.file.is_some()
            && self.ancestors(parent).any(|id| self.module(id).location.file == location.file);
        let problem = match &location.file {
            Some(_) if is_cycle => Some("is already a module around this one"),
            Some(file) if !file.is_file() => Some("does not exist"),
            _ => None,
        };
        if let (Some(problem), Some(file), Presence::On) = (problem, &location.file, presence) {
            self.diagnostics.push(
                Diagnostic::error(format!("the module `{name}` has no file of its own"))
                    .at(declaration.clone(), format!("`{}` {problem}", self.project.relative(file)))
                    .help("create the file, name another with `#[path = \"…\"]`, or remove this `mod`"),
            );
        }
        let id = self.add_module(&name, Some(parent), self.module(parent).package, location);
        self.modules[parent.0].children.push(id);
        let module = &mut self.modules[id.0];
        module.visibility = visibility;
        module.presence = presence;
        module.conditions.extend(cfg::condition(&item.attrs));
        module.declaration = Some(declaration);
        module.broken = problem.is_some();
        module.loaded = module.broken || presence == Presence::Never;
        if let (Some((_, items)), false) = (item.content, module.loaded) {
            self.fill(id, items);
        }
        id
    }
}

fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|it| it.path().is_ident("path"))?;
    string_literal(&attribute.meta.require_name_value().ok()?.value)
}

fn is_register(path: &str) -> bool {
    Path::new(path).ends_with(Path::new(crate::project::OUTPUT_FOLDER).join("register.rs"))
}

fn mounts_register(root: &Path) -> bool {
    let file = parse::read(root, String::new()).and_then(|source| parse::parse(&source));
    file.iter().flat_map(|file| &file.items).any(|item| {
        matches!(item, syn::Item::Mod(item) if path_attribute(&item.attrs).is_some_and(|it| is_register(&it)))
    })
}
