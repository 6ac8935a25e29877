//! The attributes that serde's own reader does not see: doc comments, `cfg` and `schemars`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use proc_macro2::TokenTree;
use syn::Attribute;
use syn::punctuated::Punctuated;

use crate::codegen::rust::cfg::{self, Presence};
use crate::codegen::rust::string_literal;

/// The type that `#[schemars(with = "…")]` gives.
pub fn declared_type(attributes: &[Attribute]) -> Option<syn::Type> {
    quoted(attributes, "with")
}

/// The function that `#[schemars(schema_with = "…")]` names.
pub fn schema_function(attributes: &[Attribute]) -> Option<syn::Path> {
    quoted(attributes, "schema_with")
}

pub fn derives_schema(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter(|it| it.path().is_ident("derive"));
    let mut tokens =
        lists.filter_map(|it| it.meta.require_list().ok()).flat_map(|it| it.tokens.clone());
    tokens.any(|it| matches!(it, TokenTree::Ident(it) if it == "JsonSchema"))
}

fn quoted<T: syn::parse::Parse>(attributes: &[Attribute], name: &str) -> Option<T> {
    match &option(attributes, "schemars", name)?.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => text.parse().ok(),
        _ => None,
    }
}

/// Whether the item stands in for a type of another crate.
pub fn is_remote(attributes: &[Attribute]) -> bool {
    option(attributes, "serde", "remote").is_some()
}

/// The `name…` in `#[attribute(name…)]`.
pub fn option(attributes: &[Attribute], attribute: &str, name: &str) -> Option<syn::Meta> {
    let parse = Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
    let lists = attributes.iter().filter(|it| it.path().is_ident(attribute));
    // Few have the option, and looking at tokens is far quicker than parsing them.
    let is_name = |it| matches!(it, TokenTree::Ident(it) if it == name);
    let lists = lists.filter(|it| {
        it.meta.require_list().is_ok_and(|it| it.tokens.clone().into_iter().any(is_name))
    });
    let mut options = lists.filter_map(|it| it.parse_args_with(parse).ok()).flatten();
    options.find(|it| it.path().is_ident(name))
}

/// The doc comments, without their common indentation.
pub fn docs(attributes: &[Attribute]) -> String {
    let texts = attributes.iter().filter(|it| it.path().is_ident("doc"));
    let texts: Vec<_> =
        texts.filter_map(|it| string_literal(&it.meta.require_name_value().ok()?.value)).collect();
    let lines = texts.iter().flat_map(|text| {
        // The lines of a `/** */` comment often start with a star.
        let is_starred = text.contains('\n')
            && text
                .lines()
                .skip(1)
                .all(|it| it.trim().is_empty() || it.trim_start().starts_with('*'));
        text.split('\n').map(move |line| {
            line.trim_start().strip_prefix('*').filter(|_| is_starred).unwrap_or(line).trim_end()
        })
    });
    let lines: Vec<_> = lines.collect();
    let indents = lines
        .iter()
        .filter(|it| !it.is_empty())
        .map(|it| it.len() - it.trim_start_matches(' ').len());
    let indent = indents.min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

pub fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|it| it.ident == name)
}

/// Does what rustc does before a derive runs: expands `cfg_attr`, and drops what `cfg` turns off.
pub fn configure<'a>(
    item: &'a syn::DeriveInput,
    features: &BTreeSet<String>,
) -> Cow<'a, syn::DeriveInput> {
    let is_conditional = |attributes: &[Attribute]| {
        attributes.iter().any(|it| it.path().is_ident("cfg") || it.path().is_ident("cfg_attr"))
    };
    if !members(item).iter().any(|(_, attributes)| is_conditional(attributes)) {
        return Cow::Borrowed(item);
    }
    let mut item = item.clone();
    let configure_fields = |fields: &mut syn::Fields| {
        let fields = match fields {
            syn::Fields::Named(fields) => &mut fields.named,
            syn::Fields::Unnamed(fields) => &mut fields.unnamed,
            syn::Fields::Unit => return,
        };
        let kept = std::mem::take(fields).into_iter().filter_map(|mut field| {
            match cfg::apply(&mut field.attrs, features) {
                Presence::On => field.attrs.retain(|it| !it.path().is_ident("cfg")),
                // Its `cfg` stays, as the mark of a field that may be missing.
                Presence::OneProfile => {}
                Presence::Off | Presence::Never => return None,
            }
            Some(field)
        });
        *fields = kept.collect();
    };
    match &mut item.data {
        syn::Data::Struct(data) => configure_fields(&mut data.fields),
        syn::Data::Enum(data) => {
            let kept = std::mem::take(&mut data.variants).into_iter().filter_map(|mut variant| {
                configure_fields(&mut variant.fields);
                (cfg::apply(&mut variant.attrs, features) < Presence::Off).then_some(variant)
            });
            data.variants = kept.collect();
        }
        syn::Data::Union(_) => {}
    }
    Cow::Owned(item)
}

/// The name and the attributes of each field and variant.
pub fn members(item: &syn::DeriveInput) -> Vec<(Option<&syn::Ident>, &[Attribute])> {
    fn of_fields(
        fields: &syn::Fields,
    ) -> impl Iterator<Item = (Option<&syn::Ident>, &[Attribute])> {
        fields.iter().map(|it| (it.ident.as_ref(), &it.attrs[..]))
    }
    match &item.data {
        syn::Data::Struct(data) => of_fields(&data.fields).collect(),
        syn::Data::Enum(data) => (data.variants.iter())
            .flat_map(|it| of_fields(&it.fields).chain([(Some(&it.ident), &it.attrs[..])]))
            .collect(),
        syn::Data::Union(_) => Vec::new(),
    }
}
