//! What the attributes of a struct or an enum tell serde, in one direction.
//!
//! This is the only module that knows `serde_derive_internals`, serde's own reader of them.

use std::collections::BTreeSet;

use serde_derive_internals::name::{MultiName, Name};
use serde_derive_internals::{Ctxt, Derive, ast, attr};
use syn::Attribute;
use syn::visit_mut::VisitMut;

use super::attributes::{self, configure, docs, is_named, members};
use super::container::{Container, Custom, Field, Fields, Tagging, Variant};
use crate::codegen::shape::Direction;

pub fn read(
    item: &syn::DeriveInput,
    direction: Direction,
    features: &BTreeSet<String>,
) -> syn::Result<Container> {
    let item = configure(item, features);
    refuse_bad_camel_case(&item, direction)?;
    let container = parse(&item, direction)?;
    let attributes = &container.attrs;
    let reader = Reader {
        reads: direction == Direction::Input,
        has_default: !attributes.default().is_none(),
        derives_schema: attributes::derives_schema(&item.attrs),
        skips_none: item.attrs.iter().any(|it| is_named(it, "skip_serializing_none")),
    };

    let converted =
        reader.pick(attributes.type_from().or(attributes.type_try_from()), attributes.type_into());
    if let Some(ty) = converted {
        return Ok(Container::Converted(Box::new(ty.clone())));
    }
    Ok(match &container.data {
        ast::Data::Enum(variants) => {
            let variants = variants.iter().filter_map(|it| reader.variant(it, attributes.tag()));
            Container::Enum(variants.collect())
        }
        ast::Data::Struct(style, fields) => match fields.iter().find(|it| it.attrs.transparent()) {
            Some(field) => Container::Transparent(Box::new(reader.field(field))),
            None => {
                // Reading passes over the tag like any other key that it does not know.
                let is_refused = reader.reads && attributes.deny_unknown_fields();
                let tag = match attributes.tag() {
                    attr::TagType::Internal { tag } if !is_refused => {
                        Some((tag.clone(), attributes.name().serialize_name().value.clone()))
                    }
                    _ => None,
                };
                Container::Struct { fields: reader.fields(*style, fields), tag }
            }
        },
    })
}

fn parse(item: &syn::DeriveInput, direction: Direction) -> syn::Result<ast::Container<'_>> {
    let context = Ctxt::new();
    let derive = match direction {
        Direction::Input => Derive::Deserialize,
        Direction::Output => Derive::Serialize,
    };
    let private = syn::Ident::new("__private", proc_macro2::Span::call_site());
    let container = ast::Container::from_ast(&context, item, derive, &private);
    context.check()?;
    container.ok_or_else(|| syn::Error::new(item.ident.span(), "not a struct or an enum"))
}

/// serde panics when `camelCase` meets a name whose first letter is not ASCII. So such names are
/// swapped for a probe, whose fate tells whether the rule would meet them.
fn refuse_bad_camel_case(item: &syn::DeriveInput, direction: Direction) -> syn::Result<()> {
    fn is_risky(name: &syn::Ident) -> bool {
        !name.to_string().trim_start_matches('_').starts_with(|it: char| it.is_ascii())
    }
    fn probe(name: Option<&mut syn::Ident>, probe: &str) {
        if let Some(name) = name.filter(|it| is_risky(it)) {
            *name = syn::Ident::new(probe, name.span());
        }
    }
    struct Swap;
    impl VisitMut for Swap {
        fn visit_field_mut(&mut self, field: &mut syn::Field) {
            probe(field.ident.as_mut(), "probe_name");
        }
        fn visit_variant_mut(&mut self, variant: &mut syn::Variant) {
            probe(Some(&mut variant.ident), "ProbeName");
            self.visit_fields_mut(&mut variant.fields);
        }
    }

    if !members(item).iter().any(|(name, _)| name.is_some_and(is_risky)) {
        return Ok(());
    }
    let mut probed = item.clone();
    Swap.visit_data_mut(&mut probed.data);
    let container = parse(&probed, direction)?;
    let mut names: Vec<_> = container.data.all_fields().map(|it| it.attrs.name()).collect();
    if let ast::Data::Enum(variants) = &container.data {
        names.extend(variants.iter().map(|it| it.attrs.name()));
    }
    let mut names = names.iter().flat_map(|it| [it.serialize_name(), it.deserialize_name()]);
    match names.find(|it| it.value == "probeName") {
        Some(name) => Err(syn::Error::new(name.span, "serde cannot put this name in `camelCase`")),
        None => Ok(()),
    }
}

struct Reader {
    reads: bool,
    has_default: bool,
    derives_schema: bool,
    /// serde_with's `#[skip_serializing_none]`.
    skips_none: bool,
}

impl Reader {
    fn pick<T>(&self, reading: T, writing: T) -> T {
        if self.reads { reading } else { writing }
    }

    fn variant(&self, variant: &ast::Variant, tagging: &attr::TagType) -> Option<Variant> {
        let attributes = &variant.attrs;
        if self.pick(attributes.skip_deserializing(), attributes.skip_serializing()) {
            return None;
        }
        let tagging = match tagging {
            _ if attributes.untagged() => Tagging::None,
            attr::TagType::External => Tagging::External,
            attr::TagType::Internal { tag } => Tagging::Internal { tag: tag.clone() },
            attr::TagType::Adjacent { tag, content } => {
                Tagging::Adjacent { tag: tag.clone(), content: content.clone() }
            }
            attr::TagType::None => Tagging::None,
        };
        let function = self.pick(attributes.deserialize_with(), attributes.serialize_with());
        Some(Variant {
            names: self.names(attributes.name(), attributes.aliases()),
            docs: docs(&variant.original.attrs),
            tagging,
            is_other: self.reads && attributes.other(),
            custom: self.custom(function.map(|it| &it.path), &variant.original.attrs),
            fields: match (variant.style, &variant.fields[..]) {
                (ast::Style::Newtype, [only]) if self.is_skipped(only) => Fields::Unit,
                (style, fields) => self.fields(style, fields),
            },
        })
    }

    fn fields(&self, style: ast::Style, fields: &[ast::Field]) -> Fields {
        let kept =
            || fields.iter().filter(|it| !self.is_skipped(it)).map(|it| self.field(it)).collect();
        match style {
            ast::Style::Unit => Fields::Unit,
            ast::Style::Newtype => Fields::Newtype(Box::new(self.field(&fields[0]))),
            ast::Style::Tuple => Fields::Tuple(kept()),
            ast::Style::Struct => Fields::Named(kept()),
        }
    }

    fn is_skipped(&self, field: &ast::Field) -> bool {
        self.pick(field.attrs.skip_deserializing(), field.attrs.skip_serializing())
    }

    fn field(&self, field: &ast::Field) -> Field {
        let (attributes, original) = (&field.attrs, &field.original.attrs);
        let find = |name| original.iter().find(|it| it.path().is_ident(name));
        let function = self.pick(attributes.deserialize_with(), attributes.serialize_with());
        let function = function.map(|it| &it.path).or(find("serde_as").map(Attribute::path));
        let ends_with =
            |path: &syn::Path, name| path.segments.last().is_some_and(|it| it.ident == name);
        let skips_none = match attributes.skip_serializing_if() {
            Some(test) => ends_with(&test.path, "is_none"),
            None => {
                let is_option =
                    matches!(field.ty, syn::Type::Path(it) if ends_with(&it.path, "Option"));
                self.skips_none && is_option && find("serialize_always").is_none()
            }
        };
        let has_default = self.has_default || !attributes.default().is_none();
        let may_skip = skips_none || attributes.skip_serializing_if().is_some();
        Field {
            names: self.names(attributes.name(), attributes.aliases()),
            span: self
                .pick(attributes.name().deserialize_name(), attributes.name().serialize_name())
                .span,
            docs: docs(original),
            ty: field.ty.clone(),
            custom: self.custom(function, original),
            is_flattened: attributes.flatten(),
            is_optional: find("cfg").is_some()
                || self.pick(has_default && !attributes.flatten(), may_skip),
            skips_none: !self.reads && skips_none,
        }
    }

    fn custom(&self, function: Option<&syn::Path>, original: &[Attribute]) -> Custom {
        let schema_function = attributes::schema_function(original);
        // schemars passes over `deserialize_with`, but takes `with` and `serde_as` for another type.
        let publishes_own_type = function.is_some_and(|it| !it.is_ident("serde_as"))
            && self.reads
            && self.derives_schema
            && schema_function.is_none()
            && attributes::option(original, "serde", "with").is_none();
        Custom {
            function: function.cloned(),
            declared: attributes::declared_type(original),
            schema_function,
            publishes_own_type,
        }
    }

    fn names(&self, name: &MultiName, aliases: &BTreeSet<Name>) -> Vec<String> {
        let name = self.pick(name.deserialize_name(), name.serialize_name());
        let aliases = aliases.iter().filter(|alias| self.reads && *alias != name);
        std::iter::once(name).chain(aliases).map(|it| it.value.clone()).collect()
    }
}
