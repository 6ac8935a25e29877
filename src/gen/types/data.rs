//! The shape of a struct or an enum that derives serde's traits.

use super::Types;
use super::derive::Reading;
use super::known::{self, Known};
use super::lower::{Context, Type, TypeId, path_text};
use super::serde::{Container, Custom, Field, Fields, Tagging, Variant};
use crate::codegen::rust::{ItemId, ItemKind, Namespace, Target};
use crate::codegen::shape::{Alternative, Direction, Property, Shape};
use crate::diagnostic::Diagnostic;

/// A tuple whose elements may be left out has a shape for each choice, up to this many elements.
const MAX_SKIPPABLE: usize = 4;
/// Wrappers may wrap each other in a circle.
const MAX_WRAPPERS: usize = 64;

/// The struct or enum being read.
struct Site {
    context: Context,
    direction: Direction,
}

impl Types<'_, '_> {
    pub fn data_shape(&mut self, ty: TypeId, direction: Direction) -> Shape {
        let Type::Data(item, arguments) = self.get(ty).clone() else {
            return Shape::Unknown;
        };
        let site = &Site {
            context: self.context_of(ty, item, &arguments),
            direction,
        };
        match &*self.reading(item, direction) {
            Reading::Plain(shape) => shape.clone(),
            Reading::Unknown(warning) => self.unknown(*warning),
            Reading::Derived(Container::Converted(other)) => {
                let other = self.lower(&site.context, other);
                self.shape(other, direction)
            }
            Reading::Derived(Container::Transparent(field)) => self.field(site, field, false).0,
            Reading::Derived(Container::Struct { fields, tag }) => {
                let tag = tag.as_ref().map(|(key, name)| Property {
                    optional: direction == Direction::Input,
                    ..Property::required(key, Shape::Literal(name.clone()))
                });
                self.fields(site, fields, tag)
            }
            Reading::Derived(Container::Enum(variants)) => {
                Shape::union(variants.iter().map(|it| Alternative {
                    docs: it.docs.clone(),
                    shape: self.variant(site, it),
                }))
            }
        }
    }

    fn context_of(&mut self, ty: TypeId, item: ItemId, arguments: &[TypeId]) -> Context {
        let item = self.program.item(item);
        let mut context = match &item.kind {
            ItemKind::Data(data) => self.bind(item.module, &data.generics, arguments),
            _ => Context::new(item.module),
        };
        context.parameters.push(("Self".into(), ty));
        context
    }

    fn variant(&mut self, site: &Site, variant: &Variant) -> Shape {
        let names = || variant.names.iter().map(String::as_str);
        let name = if variant.is_other {
            Shape::String
        } else {
            Shape::literals(names())
        };
        let custom = self.custom(site, &variant.custom);
        if let (Tagging::Internal { tag }, Fields::Named(_), None) =
            (&variant.tagging, &variant.fields, &custom)
        {
            return self.fields(site, &variant.fields, Some(Property::required(tag, name)));
        }
        let content = match (custom, &variant.fields) {
            (Some(shape), _) => Some((shape, false)),
            (None, Fields::Unit) => None,
            (None, Fields::Newtype(field)) => Some(self.field(site, field, false)),
            (None, fields) => Some((self.fields(site, fields, None), false)),
        };
        match (&variant.tagging, content) {
            (Tagging::None, content) => content.map_or(Shape::Null, |(shape, _)| shape),
            (Tagging::External, None) => name,
            (Tagging::External, Some((shape, _))) => {
                Shape::any_of(names().map(|name| Shape::object([(name, shape.clone())])))
            }
            (Tagging::Internal { tag } | Tagging::Adjacent { tag, .. }, None) => {
                Shape::object([(&**tag, name)])
            }
            (Tagging::Internal { tag }, Some((shape, _))) => {
                Shape::Merged(vec![Shape::object([(&**tag, name)]), shape])
            }
            (Tagging::Adjacent { tag, content }, Some((shape, optional))) => Shape::Object(vec![
                Property::required(tag, name),
                Property {
                    optional,
                    ..Property::required(content, shape)
                },
            ]),
        }
    }

    fn fields(&mut self, site: &Site, fields: &Fields, tag: Option<Property>) -> Shape {
        match fields {
            Fields::Unit => Shape::Null,
            Fields::Newtype(field) => self.field(site, field, false).0,
            Fields::Tuple(fields) => self.tuple(site, fields),
            Fields::Named(fields) => self.object(site, fields, tag),
        }
    }

    fn tuple(&mut self, site: &Site, fields: &[Field]) -> Shape {
        let elements: Vec<_> = fields
            .iter()
            .map(|it| self.field(site, it, it.skips_none).0)
            .collect();
        if site.direction == Direction::Input {
            let required = fields
                .iter()
                .rposition(|it| !it.is_optional)
                .map_or(0, |last| last + 1);
            return Shape::Tuple(elements, required);
        }
        if fields.iter().filter(|it| it.is_optional).count() > MAX_SKIPPABLE {
            return Shape::Array(Box::new(Shape::any_of(elements)));
        }
        let mut choices = vec![Vec::new()];
        for (field, element) in fields.iter().zip(elements) {
            let without = if field.is_optional {
                choices.clone()
            } else {
                Vec::new()
            };
            choices
                .iter_mut()
                .for_each(|choice| choice.push(element.clone()));
            choices.extend(without);
        }
        Shape::any_of(choices.into_iter().map(Shape::tuple))
    }

    fn object(&mut self, site: &Site, fields: &[Field], tag: Option<Property>) -> Shape {
        let mut properties = Vec::from_iter(tag);
        let mut parts = Vec::new();
        for field in fields {
            let (shape, may_be_missing) = self.field(site, field, field.skips_none);
            if field.is_flattened {
                parts.push(if field.is_optional {
                    shape.or_null()
                } else {
                    shape
                });
                continue;
            }
            let optional = field.is_optional || may_be_missing;
            let property = |name: &String| Property {
                name: name.clone(),
                docs: field.docs.clone(),
                optional,
                shape: shape.clone(),
            };
            if optional || field.names.len() == 1 {
                properties.extend(field.names.iter().map(property));
                continue;
            }
            // Exactly one of the name and its aliases must be there.
            let under = |name| {
                let others = field
                    .names
                    .iter()
                    .filter(|other| *other != name)
                    .map(|other| Property::absent(other));
                Shape::Object(std::iter::once(property(name)).chain(others).collect())
            };
            parts.push(Shape::any_of(field.names.iter().map(under)));
        }
        // TypeScript refuses a key twice, and of two in JSON the last one counts.
        let mut seen = std::collections::HashSet::new();
        properties.reverse();
        properties.retain(|it| seen.insert(it.name.clone()));
        properties.reverse();
        if parts.is_empty() {
            return Shape::Object(properties);
        }
        parts.insert(0, Shape::Object(properties));
        Shape::Merged(parts)
    }

    /// The field's shape, and whether its type lets it be missing from input.
    fn field(&mut self, site: &Site, field: &Field, without_none: bool) -> (Shape, bool) {
        let mut ty = self.lower(&site.context, &field.ty);
        // `deserialize_with = "Option::deserialize"` is the idiom for a key that must be there.
        let function = field.custom.function.as_ref();
        let is_serdes_own = function.is_some_and(|it| {
            matches!(
                &*path_text(it),
                "Option::deserialize" | "Deserialize::deserialize"
            )
        });
        if !is_serdes_own && let Some(shape) = self.custom(site, &field.custom) {
            return (shape, false);
        }
        let may_be_missing =
            site.direction == Direction::Input && function.is_none() && self.reads_as_option(ty);
        if let Some(declared) = &field.custom.declared
            && self.is_opaque(ty, site.direction)
        {
            let is_option = self.option_of(ty).is_some();
            ty = self.lower(&site.context, declared);
            if is_option && !without_none {
                return (self.shape(ty, site.direction).or_null(), may_be_missing);
            }
        }
        let ty = self.option_of(ty).filter(|_| without_none).unwrap_or(ty);
        (self.shape(ty, site.direction), may_be_missing)
    }

    /// The shape that a `with`, `serialize_with` or `deserialize_with` gives.
    fn custom(&mut self, site: &Site, custom: &Custom) -> Option<Shape> {
        let mut path = custom.function.clone()?;
        let is_module = path.segments.len() > 1
            && path
                .segments
                .last()
                .is_some_and(|it| it.ident == "serialize" || it.ident == "deserialize");
        if is_module {
            path.segments = path
                .segments
                .iter()
                .take(path.segments.len() - 1)
                .cloned()
                .collect();
        }
        let namespace = if is_module {
            Namespace::Type
        } else {
            Namespace::Value
        };
        let target = self.program.resolve(site.context.scope, &path, namespace);
        let key = match &target {
            Some(Target::External(full)) => full.clone(),
            Some(Target::Item(id)) => self.program.path_of(*id),
            Some(Target::Module(id)) => self.program.path_of_module(*id),
            None => path_text(&path),
        };
        let is_external = matches!(target, Some(Target::External(_)));
        if let Some(custom) = self
            .table
            .exact(target.as_ref())
            .or_else(|| self.table.similar(&key, is_external))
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
        let warning = Diagnostic::warning("this becomes `unknown`, as a function decides its JSON")
            .at(self.place(&site.context, &path), "")
            .help(format!(
                "add `#[schemars(with = \"String\")]` with the type that travels, or put `\"{key}\" = \"string\"` under `[types]` in chapplin.toml"
            ));
        self.program.diagnostics.push(warning);
        Some(Shape::Unknown)
    }

    fn is_remote(&self, id: ItemId) -> bool {
        matches!(&self.program.item(id).kind, ItemKind::Data(data) if super::serde::is_remote(&data.attrs))
    }

    /// The `T` of an `Option<T>`.
    fn option_of(&self, ty: TypeId) -> Option<TypeId> {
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
