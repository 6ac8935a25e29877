//! From the Rust types of handlers to the shapes of the JSON that serde reads and writes for them.

mod attributes;
mod container;
mod data;
mod derive;
mod field;
mod finish;
mod flatten;
mod handler;
mod keys;
mod known;
mod lower;
mod published;
mod serde;
mod table;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::model::Model;
use super::rust::{ItemId, ItemKind, ModuleId, Program, name_of};
use super::scan::Handler;
use super::shape::{Direction, NamedType, Shape};
use crate::diagnostic::Diagnostic;
use crate::project::config::Ui;
use known::Known;
use lower::{Type, TypeId};

/// Of the named types that one input, output or meta can bring in.
const MAX_NAMED: usize = 10_000;
/// Of the places that one warning marks.
const MAX_PLACES: usize = 3;

/// Gives each definition its signature, and the model the named types that those refer to.
pub fn describe(program: &mut Program, model: &mut Model, handlers: &[Handler]) {
    let mut types = Types {
        table: table::Table::new(program),
        program,
        all: Vec::new(),
        ids: HashMap::new(),
        aliases: HashMap::new(),
        expanding: HashSet::new(),
        defaulting: HashSet::new(),
        readings: HashMap::new(),
        warnings: Vec::new(),
        warned: HashMap::new(),
        field_names: Vec::new(),
        named: Vec::new(),
        named_ids: HashMap::new(),
        pending: Vec::new(),
        gave_up: false,
    };
    for (definition, handler) in model.definitions.iter_mut().zip(handlers) {
        definition.signature = types.signature(definition, handler);
    }
    let finished = flatten::check_depth(&types.named).and_then(|()| {
        if types.program.project.config.is_strict() {
            let warnings = types.key_warnings(&model.definitions);
            types.program.diagnostics.extend(warnings);
        }
        finish::finish(model, &mut types.named)
    });
    if let Err(limit) = finished {
        types.refuse(limit);
    }
    model.types = types.named;
}

struct Types<'a, 'p> {
    program: &'a mut Program<'p>,
    table: table::Table,
    /// Each type, with the number of types that it is made of.
    all: Vec<(Type, usize)>,
    ids: HashMap<Type, TypeId>,
    /// What each alias stands for, by its arguments.
    aliases: HashMap<(ItemId, Vec<TypeId>), Type>,
    /// The aliases, and the parameters' defaults, that are being lowered.
    expanding: HashSet<ItemId>,
    defaulting: HashSet<(ModuleId, usize)>,
    readings: HashMap<(ItemId, Direction), Rc<derive::Reading>>,
    /// Warnings that count only if a shape is needed: a hasher or an error type is never serialized.
    warnings: Vec<Option<(Option<String>, Diagnostic)>>,
    /// For each type or function that was warned of, the index of its warning.
    warned: HashMap<String, usize>,
    /// Where each field that became a key is named.
    field_names: Vec<(ModuleId, proc_macro2::Span)>,
    named: Vec<NamedType>,
    named_ids: HashMap<(TypeId, Direction), usize>,
    /// The named types whose shape is still to be worked out.
    pending: Vec<usize>,
    /// Whether a limit was passed in the work at hand.
    gave_up: bool,
}

impl Types<'_, '_> {
    /// The shape of a type, with that of every named type that it refers to worked out.
    fn complete_shape(&mut self, ty: TypeId, direction: Direction) -> Shape {
        let shape = self.shape(ty, direction);
        let start = self.named.len();
        while let Some(id) = self.pending.pop().filter(|_| !self.gave_up) {
            let NamedType { identity, direction, .. } = self.named[id];
            self.named[id].shape = match *self.get(TypeId(identity)) {
                Type::Alias(_, meaning) => self.shape(meaning, direction),
                _ => self.data_shape(TypeId(identity), direction),
            };
            if let Type::Data(item, _) = self.get(TypeId(identity))
                && self.named.len() - start > MAX_NAMED
            {
                let item = self.program.item(*item);
                let error = Diagnostic::error(format!("a type can refer to at most {MAX_NAMED} others"))
                    .at(self.program.place(item.module, item.ident.span()), "past the limit here")
                    .help("each set of arguments to a generic type counts, so use fewer, or list the type under `[types]`");
                self.give_up(error);
            }
        }
        self.pending.clear();
        self.gave_up = false;
        shape
    }

    fn shape(&mut self, ty: TypeId, direction: Direction) -> Shape {
        match self.get(ty).clone() {
            Type::Data(item, _) | Type::Alias(item, _) => {
                Shape::Named(self.name(ty, item, direction))
            }
            Type::Tuple(elements) if elements.is_empty() => Shape::Null,
            Type::Tuple(elements) => {
                Shape::tuple(elements.iter().map(|&it| self.shape(it, direction)).collect())
            }
            Type::List(element, Some(length)) => {
                Shape::tuple(vec![self.shape(element, direction); length])
            }
            Type::List(element, None) => Shape::Array(Box::new(self.shape(element, direction))),
            Type::Custom(typescript) => Shape::Custom(typescript),
            Type::Constant(_) => Shape::Unknown,
            Type::Unknown(warning) => self.unknown(warning),
            Type::External(path, arguments, warning) => {
                let Some(known) = self.known(&path, direction) else {
                    return self.unknown(warning);
                };
                let mut argument = |it: Option<&TypeId>| {
                    it.map_or(Shape::Unknown, |&it| self.shape(it, direction))
                };
                match known {
                    Known::Plain(shape) => shape,
                    Known::Wrapper => argument(arguments.first()),
                    Known::Option => argument(arguments.first()).or_null(),
                    Known::List => Shape::Array(Box::new(argument(arguments.first()))),
                    Known::Map => {
                        Shape::map(argument(arguments.first()), argument(arguments.get(1)))
                    }
                    Known::Generic(build) => {
                        build(argument(arguments.first()), argument(arguments.last()))
                    }
                }
            }
        }
    }

    fn name(&mut self, ty: TypeId, item: ItemId, direction: Direction) -> usize {
        if let Some(&id) = self.named_ids.get(&(ty, direction)) {
            return id;
        }
        let item = self.program.item(item);
        let attributes = match &item.kind {
            ItemKind::Data(it) => &it.attrs[..],
            ItemKind::Alias(it) => &it.attrs,
            _ => &[],
        };
        let module = self.program.module(item.module);
        let id = self.named.len();
        self.named.push(NamedType {
            name: self.title(ty),
            is_generic: matches!(self.get(ty), Type::Data(_, arguments) if !arguments.is_empty()),
            modules: self.program.module_names(item.module),
            file: module
                .source
                .as_ref()
                .filter(|_| module.location.file.is_some())
                .map(|it| it.path.clone()),
            identity: ty.0,
            direction,
            docs: attributes::docs(attributes),
            shape: Shape::Unknown,
        });
        self.named_ids.insert((ty, direction), id);
        self.pending.push(id);
        id
    }

    /// `Page<Vec<Row>>` is `PageOfVecOfRow`.
    fn title(&self, ty: TypeId) -> String {
        let of_item = |item| name_of(&self.program.item(item).ident);
        let (name, arguments) = match self.get(ty) {
            Type::Data(item, arguments) => (of_item(*item), &arguments[..]),
            Type::Alias(item, _) => (of_item(*item), &[][..]),
            Type::External(path, arguments, _) => {
                (path.rsplit("::").next().unwrap_or_default().to_owned(), &arguments[..])
            }
            Type::Tuple(elements) => {
                ((if elements.is_empty() { "Unit" } else { "Tuple" }).to_owned(), &elements[..])
            }
            Type::List(element, _) => ("Array".to_owned(), std::slice::from_ref(element)),
            Type::Constant(Some(value)) => (value.to_string(), &[][..]),
            Type::Constant(None) | Type::Custom(_) | Type::Unknown(_) => {
                ("Other".to_owned(), &[][..])
            }
        };
        let arguments: Vec<_> =
            arguments.iter().map(|&it| super::shape::capitalized(&self.title(it))).collect();
        match arguments.is_empty() {
            true => name,
            false => format!("{name}Of{}", arguments.join("And")),
        }
    }

    fn known(&self, path: &str, direction: Direction) -> Option<Known> {
        known::lookup(path, direction, &self.program.packages.external_features)
    }

    fn intern(&mut self, ty: Type, parts: usize) -> TypeId {
        *self.ids.entry(ty).or_insert_with_key(|ty| {
            self.all.push((ty.clone(), parts));
            TypeId(self.all.len() - 1)
        })
    }

    fn get(&self, id: TypeId) -> &Type {
        &self.all[id.0].0
    }

    fn parts(&self, id: TypeId) -> usize {
        self.all[id.0].1
    }

    fn unalias(&self, mut id: TypeId) -> TypeId {
        while let Type::Alias(_, meaning) = self.get(id) {
            id = *meaning;
        }
        id
    }

    /// Keeps a warning for [`Self::unknown`].
    fn defer(&mut self, cause: Option<String>, warning: Diagnostic) -> Option<usize> {
        self.warnings.push(Some((cause, warning)));
        Some(self.warnings.len() - 1)
    }

    fn unknown(&mut self, warning: Option<usize>) -> Shape {
        if let Some((cause, warning)) = warning.and_then(|it| self.warnings[it].take()) {
            self.warn_once(cause, warning);
        }
        Shape::Unknown
    }

    /// Warnings with one `cause`, the path of a type or a function, have one fix. So they become one
    /// warning, which marks the first few places.
    fn warn_once(&mut self, cause: Option<String>, warning: Diagnostic) {
        // These warnings are about TypeScript types, which only views read.
        if self.program.project.config.ui == Ui::None {
            return;
        }
        let diagnostics = &mut self.program.diagnostics;
        let next = diagnostics.len();
        let index = cause.map_or(next, |cause| *self.warned.entry(cause).or_insert(next));
        let Some(first) = diagnostics.get_mut(index) else {
            return diagnostics.push(warning);
        };
        for (place, _) in warning.labels {
            if first.labels.len() < MAX_PLACES && first.labels.iter().all(|it| it.0 != place) {
                first.labels.push((place, "and here".into()));
            }
        }
    }

    fn refuse(&mut self, limit: flatten::Limit) {
        let (Type::Data(item, _) | Type::Alias(item, _)) =
            self.get(TypeId(self.named[limit.named].identity))
        else {
            return;
        };
        let item = self.program.item(*item);
        let error = Diagnostic::error(limit.rule)
            .at(self.program.place(item.module, item.ident.span()), "past the limit here")
            .help("use fewer layers, or list the type under `[types]` in chapplin.toml");
        self.program.diagnostics.push(error);
    }

    fn give_up(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.gave_up, true) {
            self.program.diagnostics.push(error);
        }
    }
}
