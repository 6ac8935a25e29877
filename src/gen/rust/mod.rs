//! The user's Rust as rustc sees it: crates, modules and names. A file is parsed when first needed.

mod bind;
pub mod cfg;
mod constant;
mod external;
mod load;
mod manifest;
mod parse;
mod resolve;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use proc_macro2::Span;

use crate::diagnostic::{Diagnostic, Place, Source};
use crate::project::Project;
use crate::project::manifest::normalize;
use cfg::Presence;
pub use load::Location;
use manifest::Packages;
pub use resolve::{Namespace, Target};

pub struct Program<'a> {
    pub project: &'a Project,
    pub packages: Packages,
    pub diagnostics: Vec<Diagnostic>,
    /// Every Rust file that was read.
    pub inputs: Vec<PathBuf>,
    /// The module that `register.rs` will be. It is built from the folders, never read from disk.
    pub register: ModuleId,
    modules: Vec<Module>,
    items: Vec<Rc<Item>>,
    /// The root module of each local package's library.
    libraries: HashMap<usize, ModuleId>,
    /// What [`Self::register`] is for the server, for each other package that has one.
    registers: HashMap<usize, ModuleId>,
    lookups: resolve::Lookups,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(usize);

/// A module, or the block of a function that has items of its own.
pub struct Module {
    /// Empty for a block.
    pub name: String,
    pub parent: Option<ModuleId>,
    pub package: usize,
    /// The module within which this one can be named; `None` is everywhere.
    pub visibility: Option<ModuleId>,
    pub presence: Presence,
    /// The `cfg` conditions on this module itself.
    pub conditions: Vec<String>,
    /// Its `mod` item.
    pub declaration: Option<Place>,
    pub location: Location,
    pub source: Option<Arc<Source>>,
    /// The end of the inner attributes and doc comments that open its file.
    pub head: Option<Span>,
    /// Whether its file could not be read or parsed, which has been reported.
    pub broken: bool,
    pub children: Vec<ModuleId>,
    pub items: Vec<ItemId>,
    pub impls: Vec<Rc<syn::ItemImpl>>,
    loaded: bool,
    names: HashMap<String, Vec<Binding>>,
    globs: Vec<Binding>,
}

pub struct Item {
    pub module: ModuleId,
    pub ident: syn::Ident,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Data(syn::DeriveInput),
    Alias(syn::ItemType),
    Function(syn::ItemFn),
    Constant(syn::Expr),
    /// A trait or a union.
    OtherType,
}

/// What a `mod`, an item or a `use` puts into a module.
#[derive(Clone)]
struct Binding {
    meaning: Meaning,
    visibility: Option<ModuleId>,
    presence: Presence,
    condition: Option<String>,
}

#[derive(Clone)]
enum Meaning {
    Module(ModuleId),
    Item(ItemId),
    /// The segments of a `use` path. A leading `::` is an empty first segment.
    Import(Rc<[String]>),
}

impl<'a> Program<'a> {
    pub fn new(project: &'a Project) -> Self {
        let mut program = Self {
            project,
            packages: Packages::load(&project.root),
            diagnostics: Vec::new(),
            inputs: Vec::new(),
            register: ModuleId(0),
            modules: Vec::new(),
            items: Vec::new(),
            libraries: HashMap::new(),
            registers: HashMap::new(),
            lookups: resolve::Lookups::default(),
        };
        let root = program.server_crate();
        program.register = program.add_module("register", Some(root), 0, Location::default());
        program
    }

    /// A module as far as it is known; [`Self::load`] fills it.
    pub fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0]
    }

    pub fn item(&self, id: ItemId) -> Rc<Item> {
        Rc::clone(&self.items[id.0])
    }

    /// A module and its ancestors, the innermost first.
    pub fn ancestors(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(id), |&id| self.module(id).parent)
    }

    pub fn is_visible(&self, visibility: Option<ModuleId>, from: ModuleId) -> bool {
        visibility.is_none_or(|within| self.ancestors(from).any(|id| id == within))
    }

    /// The module that `register.rs` will be in the package of `id`.
    pub fn register_beside(&self, id: ModuleId) -> ModuleId {
        self.registers.get(&self.module(id).package).copied().unwrap_or(self.register)
    }

    pub fn features(&self, id: ModuleId) -> &BTreeSet<String> {
        &self.packages.local[self.module(id).package].features
    }

    /// Where a span from the code of `module` points.
    pub fn place(&self, module: ModuleId, span: Span) -> Place {
        let source = self.module(module).source.clone();
        place(&source.unwrap_or_else(|| Source::new("", "")), span)
    }

    /// The names of a module and its ancestors, the innermost first, as the user's code spells them.
    pub fn module_names(&self, id: ModuleId) -> Vec<String> {
        let named = self.ancestors(id).filter(|&id| id != self.register_beside(id));
        let names = named.map(|id| self.module(id).name.clone());
        names.filter(|name| !name.is_empty()).collect()
    }

    /// The path by which the root of the server's crate can name a module.
    pub fn path_of_module(&self, id: ModuleId) -> String {
        let mut names = self.module_names(id);
        names.reverse();
        if self.crate_root(id) == self.crate_root(self.register) {
            names[0] = "crate".into();
        }
        names.join("::")
    }

    pub fn path_of(&self, id: ItemId) -> String {
        let item = &self.items[id.0];
        format!("{}::{}", self.path_of_module(item.module), name_of(&item.ident))
    }

    pub fn crate_root(&self, id: ModuleId) -> ModuleId {
        self.ancestors(id).last().unwrap_or(id)
    }
}

fn place(source: &Arc<Source>, span: Span) -> Place {
    Place::new(source, span.byte_range())
}

/// An identifier without its `r#`.
pub fn name_of(ident: &syn::Ident) -> String {
    let name = ident.to_string();
    match name.strip_prefix("r#") {
        Some(bare) => bare.to_owned(),
        None => name,
    }
}

pub fn string_literal(expression: &syn::Expr) -> Option<String> {
    match expression {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// The keywords of every edition, reserved ones included.
pub fn is_keyword(word: &str) -> bool {
    const KEYWORDS: &[&str] = &[
        "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
        "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
        "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv",
        "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true", "try",
        "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
    ];
    KEYWORDS.contains(&word)
}
