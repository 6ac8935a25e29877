//! From a type as it is written to the type that it means: names resolved, parameters filled in.

use quote::ToTokens;
use syn::spanned::Spanned;

use super::{Types, known};
use crate::codegen::rust::{ItemId, ItemKind, ModuleId, Namespace, Target, name_of};
use crate::codegen::shape::Direction;
use crate::diagnostic::{Diagnostic, Place};

/// Of the types in one type. A generic type that grows for ever passes this.
const MAX_PARTS: usize = 256;
/// A longer array is a list: `T[]` and not `[T, T, …]`.
const MAX_TUPLE_PARTS: usize = 64;

/// Equal types have equal ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// A struct or an enum, with its arguments.
    Data(ItemId, Vec<TypeId>),
    /// An alias without parameters, which keeps its name.
    Alias(ItemId, TypeId),
    /// With the warning to give if its shape is needed, where that is not known.
    External(String, Vec<TypeId>, Option<usize>),
    /// `()` too.
    Tuple(Vec<TypeId>),
    List(TypeId, Option<usize>),
    /// The value of a const parameter.
    Constant(Option<usize>),
    /// TypeScript from the `[types]` table.
    Custom(String),
    /// With the warning to give if its shape is needed.
    Unknown(Option<usize>),
}

/// Where a type is written, and what the generic parameters and `Self` stand for there.
#[derive(Clone)]
pub struct Context {
    pub scope: ModuleId,
    pub parameters: Vec<(String, TypeId)>,
}

impl Context {
    pub fn new(scope: ModuleId) -> Self {
        Self { scope, parameters: Vec::new() }
    }

    fn parameter(&self, path: &syn::Path) -> Option<TypeId> {
        let name = name_of(path.get_ident()?);
        self.parameters.iter().find(|(it, _)| *it == name).map(|&(_, id)| id)
    }
}

impl Types<'_, '_> {
    pub fn lower(&mut self, context: &Context, syntax: &syn::Type) -> TypeId {
        let ty = match syntax {
            syn::Type::Paren(it) => return self.lower(context, &it.elem),
            syn::Type::Group(it) => return self.lower(context, &it.elem),
            syn::Type::Reference(it) => return self.lower(context, &it.elem),
            syn::Type::Tuple(it) => {
                Type::Tuple(it.elems.iter().map(|it| self.lower(context, it)).collect())
            }
            syn::Type::Slice(it) => Type::List(self.lower(context, &it.elem), None),
            syn::Type::Array(it) => {
                let element = self.lower(context, &it.elem);
                let most = MAX_TUPLE_PARTS / self.parts(element);
                Type::List(
                    element,
                    self.constant(context, &it.len).filter(|&length| length <= most),
                )
            }
            syn::Type::Path(it) if it.qself.is_none() => match context.parameter(&it.path) {
                Some(id) => return id,
                None => self.lower_path(context, &it.path),
            },
            _ => {
                let warning = Diagnostic::warning("this type becomes `unknown`, as only the compiler can tell what it is")
                    .at(self.place(context, syntax), "")
                    .help("name a struct, an enum or an alias here, or put `#[schemars(with = \"Type\")]` on the field");
                Type::Unknown(self.defer(None, warning))
            }
        };
        let parts = match &ty {
            Type::Data(_, inner) | Type::External(_, inner, _) | Type::Tuple(inner) => {
                inner.iter().map(|&it| self.parts(it)).sum()
            }
            Type::List(element, length) => self.parts(*element) * length.unwrap_or(1),
            _ => 0,
        };
        if parts > MAX_PARTS {
            let error = Diagnostic::error(format!("a type can be made of at most {MAX_PARTS} others"))
                .at(self.place(context, syntax), "past the limit here")
                .help("a generic type that holds itself with longer arguments grows for ever: pass its parameters on unchanged");
            self.give_up(error);
            return self.intern(Type::Unknown(None), 1);
        }
        self.intern(ty, parts + 1)
    }

    fn lower_path(&mut self, context: &Context, path: &syn::Path) -> Type {
        let target = self.program.resolve(context.scope, path, Namespace::Type);
        if let Some(custom) = self.table.exact(target.as_ref()) {
            return Type::Custom(custom);
        }
        let arguments = self.arguments(context, path);
        match target {
            Some(Target::Item(id)) => match &self.program.item(id).kind {
                ItemKind::Data(data) => {
                    let inner = self.bind(self.program.item(id).module, &data.generics, &arguments);
                    return Type::Data(
                        id,
                        inner.parameters.into_iter().map(|(_, it)| it).collect(),
                    );
                }
                ItemKind::Alias(alias) => return self.expand(id, alias, arguments),
                _ => {}
            },
            Some(Target::External(full)) => {
                if known::lookup(&full, Direction::Output, &self.program.packages.external_features)
                    .is_some()
                {
                    return Type::External(full, arguments, None);
                }
                // Only a handler's signature has these, and it is their arguments that count.
                if full.starts_with("chapplin::")
                    && (full.ends_with("::Result") || full.ends_with("::Reply"))
                {
                    return Type::External(full, arguments, None);
                }
                if let Some(custom) = self.table.similar(&full, true) {
                    return Type::Custom(custom);
                }
                let warning = unknown_type(
                    &full,
                    self.place(context, path),
                    "from a crate whose source is not read",
                );
                let warning = self.defer(Some(full.clone()), warning);
                return Type::External(full, arguments, warning);
            }
            _ => {}
        }
        let written = path_text(path);
        if let Some(custom) = self.table.similar(&written, false) {
            return Type::Custom(custom);
        }
        let warning = unknown_type(&written, self.place(context, path), "no struct, enum or alias of this name is in scope")
            .note("what a macro defines, or a glob brings from a crate that is not on a path, cannot be seen");
        Type::Unknown(self.defer(Some(written), warning))
    }

    fn expand(&mut self, id: ItemId, alias: &syn::ItemType, arguments: Vec<TypeId>) -> Type {
        let key = (id, arguments);
        if let Some(ty) = self.aliases.get(&key) {
            return ty.clone();
        }
        let module = self.program.item(id).module;
        if !self.expanding.insert(id) {
            let error = Diagnostic::error(format!("the alias `{}` stands for itself", alias.ident))
                .at(self.program.place(module, alias.ident.span()), "")
                .help("only a struct or an enum can be recursive");
            self.give_up(error);
            return Type::Unknown(None);
        }
        let context = self.bind(module, &alias.generics, &key.1);
        let meaning = self.lower(&context, &alias.ty);
        self.expanding.remove(&id);
        let ty = match context.parameters.is_empty() {
            true => Type::Alias(id, meaning),
            false => self.get(meaning).clone(),
        };
        self.aliases.insert(key, ty.clone());
        ty
    }

    /// The type and const arguments of a path's last segment.
    pub fn arguments(&mut self, context: &Context, path: &syn::Path) -> Vec<TypeId> {
        let Some(syn::PathArguments::AngleBracketed(list)) =
            path.segments.last().map(|it| &it.arguments)
        else {
            return Vec::new();
        };
        let lower = |argument: &syn::GenericArgument| {
            let value = match argument {
                // `N` parses as a type even where it names a constant.
                syn::GenericArgument::Type(ty) => {
                    let id = self.lower(context, ty);
                    let (Type::Unknown(_), syn::Type::Path(it)) = (self.get(id), ty) else {
                        return Some(id);
                    };
                    let name =
                        syn::ExprPath { attrs: Vec::new(), qself: None, path: it.path.clone() };
                    let Some(value) = self.constant(context, &syn::Expr::Path(name)) else {
                        return Some(id);
                    };
                    Some(value)
                }
                syn::GenericArgument::Const(value) => self.constant(context, value),
                _ => return None,
            };
            Some(self.intern(Type::Constant(value), 1))
        };
        list.args.iter().filter_map(lower).collect()
    }

    /// Gives each parameter its argument, or else its default.
    pub fn bind(
        &mut self,
        scope: ModuleId,
        generics: &syn::Generics,
        arguments: &[TypeId],
    ) -> Context {
        let mut context = Context::new(scope);
        for parameter in &generics.params {
            let given = arguments.get(context.parameters.len()).copied();
            let (name, id) = match parameter {
                syn::GenericParam::Lifetime(_) => continue,
                syn::GenericParam::Const(it) => (
                    &it.ident,
                    given.unwrap_or_else(|| {
                        let value = it
                            .default
                            .as_ref()
                            .and_then(|(_, value)| self.constant(&context, value));
                        self.intern(Type::Constant(value), 1)
                    }),
                ),
                syn::GenericParam::Type(it) => {
                    (&it.ident, given.unwrap_or_else(|| self.default_argument(&context, it)))
                }
            };
            context.parameters.push((name_of(name), id));
        }
        context
    }

    fn default_argument(&mut self, context: &Context, parameter: &syn::TypeParam) -> TypeId {
        let place = self.place(context, &parameter.ident);
        let key = (context.scope, place.range.start);
        // A default may name its own type, whose default would then be needed again.
        if let Some((_, default)) = &parameter.default
            && self.defaulting.insert(key)
        {
            let id = self.lower(context, default);
            self.defaulting.remove(&key);
            return id;
        }
        let warning = Diagnostic::warning(format!(
            "`{}` becomes `unknown`, as no argument is written for it",
            parameter.ident
        ))
        .at(place, "")
        .help("write the type arguments out, as in `run::<Row>`");
        let warning = self.defer(None, warning);
        self.intern(Type::Unknown(warning), 1)
    }

    fn constant(&mut self, context: &Context, expression: &syn::Expr) -> Option<usize> {
        if let syn::Expr::Path(it) = expression
            && let Some(id) = context.parameter(&it.path)
        {
            return match self.get(id) {
                Type::Constant(value) => *value,
                _ => None,
            };
        }
        self.program.constant_number(context.scope, expression)
    }

    pub fn place(&self, context: &Context, syntax: &impl ToTokens) -> Place {
        self.program.place(context.scope, syntax.span())
    }
}

pub fn path_text(path: &syn::Path) -> String {
    let names: Vec<_> = path.segments.iter().map(|it| name_of(&it.ident)).collect();
    names.join("::")
}

/// `path` is the key that the `[types]` table would need.
pub fn unknown_type(path: &str, place: Place, reason: &str) -> Diagnostic {
    let name = path.rsplit("::").next().unwrap_or(path);
    Diagnostic::warning(format!(
        "`{name}` becomes `unknown`, as the source does not tell its JSON"
    ))
    .at(place, reason)
    .help(format!(
        "give its TypeScript under `[types]` in chapplin.toml, such as `\"{path}\" = \"string\"`"
    ))
}
