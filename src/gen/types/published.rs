//! What a type's JSON Schema publishes, for where custom code hides what serde reads or writes.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};

use super::attributes::{declared_type, schema_function};
use super::data::Site;
use super::lower::Context;
use super::{Types, derive::Reading};
use crate::codegen::rust::{ItemId, ItemKind, Namespace, Target};
use crate::codegen::shape::Shape;

/// The options of serde that `#[schemars(…)]` can override, and that change the JSON.
const OVERRIDES: &str = "alias content default deny_unknown_fields flatten from rename rename_all \
    rename_all_fields skip skip_deserializing tag transparent try_from untagged";

/// What a function that returns a schema says.
enum Published {
    Like(Box<syn::Type>),
    Plain(Shape),
}

impl Types<'_, '_> {
    /// The shape that the function of a `#[schemars(schema_with)]` gives.
    pub fn schema_with(&mut self, site: &Site, function: &syn::Path) -> Option<Shape> {
        let Target::Item(id) =
            self.program.resolve(site.context.scope, function, Namespace::Value)?
        else {
            return None;
        };
        let item = self.program.item(id);
        let ItemKind::Function(function) = &item.kind else {
            return None;
        };
        match read_body(&function.block).filter(|_| function.sig.generics.params.is_empty())? {
            Published::Plain(shape) => Some(shape),
            Published::Like(ty) => {
                let ty = self.lower(&Context::new(item.module), &ty);
                Some(self.shape(ty, site.direction))
            }
        }
    }

    /// What a hand-written `impl JsonSchema` beside the type gives.
    pub fn written_schema(&mut self, id: ItemId) -> Option<Reading> {
        let blocks = self.program.impls_of(id, self.program.item(id).module);
        let blocks = blocks.iter().filter(|(_, block)| block.generics.params.is_empty());
        let body = blocks.flat_map(|(_, block)| &block.items).find_map(|item| match item {
            syn::ImplItem::Fn(it) if it.sig.ident == "json_schema" => Some(&it.block),
            _ => None,
        })?;
        Some(match read_body(body)? {
            Published::Plain(shape) => Reading::Plain(shape),
            Published::Like(ty) => Reading::Derived(super::container::Container::Converted(ty)),
        })
    }
}

/// Understands a body that is `T::json_schema(…)`, `generator.subschema_for::<T>()`, or a
/// `json_schema!` of a string, a number or a boolean.
fn read_body(body: &syn::Block) -> Option<Published> {
    let expression = match &body.stmts[..] {
        [syn::Stmt::Macro(it)] => return read_macro(&it.mac),
        [syn::Stmt::Expr(it, None)] => it,
        _ => return None,
    };
    let ty = match expression {
        syn::Expr::Macro(it) => return read_macro(&it.mac),
        syn::Expr::MethodCall(call) if call.method == "subschema_for" => {
            match call.turbofish.as_ref()?.args.first()? {
                syn::GenericArgument::Type(ty) => ty.clone(),
                _ => return None,
            }
        }
        syn::Expr::Call(call) => {
            let syn::Expr::Path(function) = &*call.func else {
                return None;
            };
            let segments: Vec<_> = function.path.segments.iter().collect();
            let (_, owner) = segments.split_last().filter(|it| it.0.ident == "json_schema")?;
            match &function.qself {
                Some(qualified) => (*qualified.ty).clone(),
                None => syn::parse2(quote::quote!(#(#owner)::*)).ok()?,
            }
        }
        _ => return None,
    };
    Some(Published::Like(Box::new(ty)))
}

fn read_macro(call: &syn::Macro) -> Option<Published> {
    call.path.segments.last().filter(|it| it.ident == "json_schema")?;
    let TokenTree::Group(object) = call.tokens.clone().into_iter().next()? else {
        return None;
    };
    let tokens: Vec<_> = object.stream().into_iter().collect();
    let value = |keyword: &str| {
        let mut entries =
            tokens.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
        entries.find_map(|entry| match entry {
            [key, _colon, value @ ..] if key.to_string() == format!("{keyword:?}") => Some(value),
            _ => None,
        })
    };
    if let Some(values) = value("enum").and_then(strings) {
        return Some(Published::Plain(Shape::literals(values.iter().map(String::as_str))));
    }
    let shapes = strings(value("type")?)?.into_iter().map(|name| match name.as_str() {
        "string" => Some(Shape::String),
        "integer" | "number" => Some(Shape::Number),
        "boolean" => Some(Shape::Boolean),
        "null" => Some(Shape::Null),
        _ => None,
    });
    Some(Published::Plain(Shape::any_of(shapes.collect::<Option<Vec<_>>>()?)))
}

/// A string literal, or a list of them.
fn strings(value: &[TokenTree]) -> Option<Vec<String>> {
    let tokens = match value {
        [TokenTree::Group(list)] if list.delimiter() == Delimiter::Bracket => list.stream(),
        _ => TokenStream::from_iter(value.iter().cloned()),
    };
    let parser = Punctuated::<syn::LitStr, syn::Token![,]>::parse_terminated;
    Some(syn::parse::Parser::parse2(parser, tokens).ok()?.iter().map(syn::LitStr::value).collect())
}

/// The item as `derive(JsonSchema)` sees it, with its `#[schemars(…)]` options given to serde's reader
/// of attributes. `None` where a function makes a part of the schema, or an option cannot be read.
pub fn as_schemars_sees(item: &syn::DeriveInput) -> Option<syn::DeriveInput> {
    struct Rewrite {
        is_known: bool,
    }
    impl VisitMut for Rewrite {
        fn visit_field_mut(&mut self, field: &mut syn::Field) {
            if let Some(declared) = declared_type(&field.attrs) {
                field.ty = declared;
            }
            self.is_known &= apply_overrides(&mut field.attrs).is_some();
        }
        fn visit_variant_mut(&mut self, variant: &mut syn::Variant) {
            self.is_known &= declared_type(&variant.attrs).is_none()
                && apply_overrides(&mut variant.attrs).is_some();
            visit_mut::visit_variant_mut(self, variant);
        }
    }

    let mut item = item.clone();
    apply_overrides(&mut item.attrs)?;
    let mut rewrite = Rewrite { is_known: true };
    rewrite.visit_data_mut(&mut item.data);
    rewrite.is_known.then_some(item)
}

fn apply_overrides(attributes: &mut Vec<syn::Attribute>) -> Option<()> {
    if schema_function(attributes).is_some() {
        return None;
    }
    let options = |name: &str| {
        let parser = Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
        let lists = attributes.iter().filter(|it| it.path().is_ident(name));
        let lists: Option<Vec<_>> = lists.map(|it| it.parse_args_with(parser).ok()).collect();
        Some(lists?.into_iter().flatten().collect::<Vec<_>>())
    };
    let (mut own, mut overrides) = (options("serde")?, options("schemars")?);
    overrides.retain(|it| OVERRIDES.split(' ').any(|name| it.path().is_ident(name)));
    own.retain(|it| {
        overrides.iter().all(|other| other.path().get_ident() != it.path().get_ident())
    });
    attributes.retain(|it| !it.path().is_ident("serde"));
    attributes.push(syn::parse_quote!(#[serde(#(#own,)* #(#overrides,)*)]));
    Some(())
}
