//! The shape of one field: its type's own, or the one that an attribute puts in its place.

use super::container::{Container, Custom, Field};
use super::data::Site;
use super::derive::Reading;
use super::known::{self, Known};
use super::lower::{Type, TypeId, path_text};
use super::{Types, attributes};
use crate::codegen::rust::{ItemId, ItemKind, Namespace, Target};
use crate::codegen::shape::{Direction, Shape};
use crate::diagnostic::Diagnostic;

/// Wrappers may wrap each other in a cycle.
const MAX_WRAPPERS: usize = 64;

impl Types<'_, '_> {
    /// The field's shape, and whether its type lets it be missing from input.
    pub fn field(&mut self, site: &Site, field: &Field, without_none: bool) -> (Shape, bool) {
        let mut ty = self.lower(&site.context, &field.ty);
        // `deserialize_with = "Option::deserialize"` is the idiom for a key that must be there.
        let function = field.custom.function.as_ref();
        let is_serdes_own = function.is_some_and(|it| {
            matches!(&*path_text(it), "Option::deserialize" | "Deserialize::deserialize")
        });
        let is_option = self.option_of(ty).is_some();
        if !is_serdes_own && let Some(shape) = self.custom(site, &field.custom, is_option) {
            return (shape, false);
        }
        let may_be_missing =
            site.direction == Direction::Input && function.is_none() && self.reads_as_option(ty);
        if let Some(declared) = &field.custom.declared
            && self.is_opaque(ty, site.direction)
        {
            ty = self.lower(&site.context, declared);
            if is_option && !without_none {
                return (self.shape(ty, site.direction).or_null(), may_be_missing);
            }
        } else if let Some(function) = &field.custom.schema_function
            && self.is_opaque(ty, site.direction)
            && let Some(shape) = self.schema_with(site, function)
        {
            return (
                if is_option && !without_none { shape.or_null() } else { shape },
                may_be_missing,
            );
        }
        let ty = self.option_of(ty).filter(|_| without_none).unwrap_or(ty);
        (self.shape(ty, site.direction), may_be_missing)
    }

    /// The shape that a `with`, `serialize_with` or `deserialize_with` gives. `None` if the Rust type's
    /// own shape stands.
    pub fn custom(&mut self, site: &Site, custom: &Custom, is_option: bool) -> Option<Shape> {
        let mut path = custom.function.clone()?;
        let is_module = path.segments.len() > 1
            && path
                .segments
                .last()
                .is_some_and(|it| it.ident == "serialize" || it.ident == "deserialize");
        if is_module {
            path.segments = path.segments.iter().take(path.segments.len() - 1).cloned().collect();
        }
        let namespace = if is_module { Namespace::Type } else { Namespace::Value };
        let target = self.program.resolve(site.context.scope, &path, namespace);
        let key = match &target {
            Some(Target::External(full)) => full.clone(),
            Some(Target::Item(id)) => self.program.path_of(*id),
            Some(Target::Module(id)) => self.program.path_of_module(*id),
            None => path_text(&path),
        };
        let is_external = matches!(target, Some(Target::External(_)));
        if let Some(custom) =
            self.table.exact(target.as_ref()).or_else(|| self.table.similar(&key, is_external))
        {
            return Some(Shape::Custom(custom));
        }
        if let Some(shape) = known::serializer(&key).filter(|_| is_external) {
            return Some(shape);
        }
        // `with` may name a type that stands in for one of another crate: `#[serde(remote)]`.
        let is_remote = is_module && matches!(target, Some(Target::Item(id)) if self.is_remote(id));
        let remote = is_remote.then(|| syn::parse_quote!(#path));
        if let Some(ty) = remote.as_ref().or(custom.declared.as_ref()) {
            let ty = self.lower(&site.context, ty);
            return Some(self.shape(ty, site.direction));
        }
        if let Some(shape) =
            custom.schema_function.as_ref().and_then(|it| self.schema_with(site, it))
        {
            return Some(shape);
        }
        if custom.publishes_own_type {
            return None;
        }
        // `serde_as` is an attribute, and stands for no one function.
        let function = (key != "serde_as").then_some(key);
        let warning = Diagnostic::warning("this becomes `unknown`, as a function decides its JSON")
            .at(self.place(&site.context, &path), "")
            .help(custom_hint(custom, function.as_deref(), is_option));
        self.warn_once(function, warning);
        Some(Shape::Unknown)
    }

    fn is_remote(&self, id: ItemId) -> bool {
        matches!(&self.program.item(id).kind, ItemKind::Data(data) if attributes::is_remote(&data.attrs))
    }

    /// The `T` of an `Option<T>`.
    pub fn option_of(&self, ty: TypeId) -> Option<TypeId> {
        match self.get(self.unalias(ty)) {
            Type::External(path, arguments, _) if path == "std::option::Option" => {
                arguments.first().copied()
            }
            _ => None,
        }
    }

    /// Whether a missing key is read as `None`: the type is an `Option`, or hands straight on to one.
    fn reads_as_option(&mut self, mut ty: TypeId) -> bool {
        for _ in 0..MAX_WRAPPERS {
            ty = match self.get(self.unalias(ty)).clone() {
                Type::External(path, arguments, _) => {
                    match (self.known(&path, Direction::Input), arguments.first()) {
                        (Some(Known::Wrapper), Some(&inner)) => inner,
                        (known, _) => return matches!(known, Some(Known::Option)),
                    }
                }
                Type::Data(item, arguments) => {
                    let reading = self.reading(item, Direction::Input);
                    let inner = match &*reading {
                        Reading::Derived(Container::Converted(inner)) => inner,
                        Reading::Derived(Container::Transparent(it))
                            if it.custom.function.is_none() =>
                        {
                            &it.ty
                        }
                        _ => return false,
                    };
                    let context = self.context_of(ty, item, &arguments);
                    self.lower(&context, inner)
                }
                _ => return false,
            };
        }
        false
    }

    /// Whether the type, or one of its arguments, would be `unknown` for want of source.
    fn is_opaque(&mut self, ty: TypeId, direction: Direction) -> bool {
        let inner = match self.get(self.unalias(ty)).clone() {
            Type::Unknown(_) | Type::External(_, _, Some(_)) => return true,
            Type::Data(item, _)
                if matches!(*self.reading(item, direction), Reading::Unknown(_)) =>
            {
                return true;
            }
            // What a known type does with arguments that it does not serialize is its own business.
            Type::External(path, ..)
                if matches!(self.known(&path, direction), Some(Known::Plain(_))) =>
            {
                Vec::new()
            }
            Type::Data(_, inner) | Type::External(_, inner, _) | Type::Tuple(inner) => inner,
            Type::List(element, _) => vec![element],
            _ => Vec::new(),
        };
        inner.into_iter().any(|it| self.is_opaque(it, direction))
    }
}

/// schemars refuses `with` beside `schema_with`, and an `Option` needs its null.
fn custom_hint(custom: &Custom, function: Option<&str>, is_option: bool) -> String {
    let (rust, typescript) =
        if is_option { ("Option<String>", "string | null") } else { ("String", "string") };
    let declare = format!("`#[schemars(with = \"{rust}\")]` with the type that travels");
    let list = function
        .map(|key| format!("put `\"{key}\" = \"{typescript}\"` under `[types]` in chapplin.toml"));
    match (&custom.schema_function, list) {
        (None, Some(list)) => format!("add {declare}, or {list}"),
        (None, None) => format!("add {declare}"),
        (Some(_), Some(list)) => list,
        (Some(_), None) => format!("in place of `schema_with`, write {declare}"),
    }
}
