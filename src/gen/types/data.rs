//! The shape of a struct or an enum that derives serde's traits.

use super::Types;
use super::container::{Container, Field, Fields, Tagging, Variant};
use super::derive::Reading;
use super::lower::{Context, Type, TypeId};
use crate::codegen::rust::{ItemId, ItemKind};
use crate::codegen::shape::{Alternative, Direction, Origin, Property, Shape};

/// A tuple whose elements may be left out has a shape for each choice, up to this many elements.
const MAX_SKIPPABLE: usize = 4;

/// The struct or enum being read.
pub struct Site {
    pub context: Context,
    pub direction: Direction,
}

impl Types<'_, '_> {
    pub fn data_shape(&mut self, ty: TypeId, direction: Direction) -> Shape {
        let Type::Data(item, arguments) = self.get(ty).clone() else {
            return Shape::Unknown;
        };
        let site = &Site { context: self.context_of(ty, item, &arguments), direction };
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
            Reading::Derived(Container::Enum(variants)) => Shape::union(
                variants
                    .iter()
                    .map(|it| Alternative { docs: it.docs.clone(), shape: self.variant(site, it) }),
            ),
        }
    }

    pub fn context_of(&mut self, ty: TypeId, item: ItemId, arguments: &[TypeId]) -> Context {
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
        let name = if variant.is_other { Shape::String } else { Shape::literals(names()) };
        let custom = self.custom(site, &variant.custom, false);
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
                Property { optional, ..Property::required(content, shape) },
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
        let elements: Vec<_> =
            fields.iter().map(|it| self.field(site, it, it.skips_none).0).collect();
        if site.direction == Direction::Input {
            let required = fields.iter().rposition(|it| !it.is_optional).map_or(0, |last| last + 1);
            return Shape::Tuple(elements, required);
        }
        if fields.iter().filter(|it| it.is_optional).count() > MAX_SKIPPABLE {
            return Shape::Array(Box::new(Shape::any_of(elements)));
        }
        let mut choices = vec![Vec::new()];
        for (field, element) in fields.iter().zip(elements) {
            let without = if field.is_optional { choices.clone() } else { Vec::new() };
            choices.iter_mut().for_each(|choice| choice.push(element.clone()));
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
                parts.push(if field.is_optional { shape.or_null() } else { shape });
                continue;
            }
            let optional = field.is_optional || may_be_missing;
            let origin = Origin::Field(self.field_names.len());
            self.field_names.push((site.context.scope, field.span));
            let property = |name: &String| Property {
                origin: if *name == field.names[0] { origin } else { Origin::Alias },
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
}
