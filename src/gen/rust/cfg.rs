//! Conditional compilation: `cfg` and `cfg_attr`, for the default features on this platform.

use std::collections::BTreeSet;
use std::env::consts;

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use super::string_literal;

/// In which builds an item is compiled, ordered from all of them to none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    On,
    /// In a debug build or in a release build, but not in both.
    OneProfile,
    /// Only with other features or on another platform.
    Off,
    /// In no build of the server: test code, above all.
    Never,
}

#[derive(Debug, Clone)]
enum Predicate {
    Flag(String),
    Pair(String, String),
    Call(String, Vec<Predicate>),
}

/// Expands every `cfg_attr` in place, and evaluates every `cfg`.
pub fn apply(attributes: &mut Vec<Attribute>, features: &BTreeSet<String>) -> Presence {
    while let Some(index) = attributes.iter().position(|it| it.path().is_ident("cfg_attr")) {
        let attribute = attributes.remove(index);
        let parsed = attribute.parse_args_with(|input: syn::parse::ParseStream| {
            let predicate: Predicate = input.parse()?;
            input.parse::<Token![,]>()?;
            Ok((predicate, Punctuated::<Meta, Token![,]>::parse_terminated(input)?))
        });
        if let Ok((predicate, metas)) = parsed
            && predicate.holds(features, false)
        {
            let expanded = metas.into_iter().map(|meta| Attribute { meta, ..attribute.clone() });
            attributes.splice(index..index, expanded);
        }
    }
    presence(attributes, features)
}

pub fn presence(attributes: &[Attribute], features: &BTreeSet<String>) -> Presence {
    // `#[test]` and `#[tokio::test]` imply `cfg(test)`.
    if attributes.iter().any(|it| it.path().segments.last().is_some_and(|it| it.ident == "test")) {
        return Presence::Never;
    }
    let Some(predicate) = Predicate::of(attributes) else {
        return Presence::On;
    };
    match (predicate.holds(features, true), predicate.holds(features, false)) {
        (true, true) => Presence::On,
        (false, false) if predicate.constant() == Some(false) => Presence::Never,
        (false, false) => Presence::Off,
        _ => Presence::OneProfile,
    }
}

/// The predicate of the `cfg` attributes as Rust source, or `None` if it holds in every build.
pub fn condition(attributes: &[Attribute]) -> Option<String> {
    let predicate = Predicate::of(attributes)?;
    (predicate.constant() != Some(true)).then(|| predicate.to_string())
}

/// Joins conditions with `all` or `any`.
pub fn join(operator: &str, mut conditions: Vec<String>) -> Option<String> {
    conditions.dedup();
    match conditions.len() {
        0 | 1 => conditions.pop(),
        _ => Some(format!("{operator}({})", conditions.join(", "))),
    }
}

impl Predicate {
    fn of(attributes: &[Attribute]) -> Option<Self> {
        let mut all: Vec<Self> = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"))
            .filter_map(|it| {
                it.parse_args_with(Punctuated::<Self, Token![,]>::parse_terminated).ok()
            })
            .flatten()
            .collect();
        match all.len() {
            0 | 1 => all.pop(),
            _ => Some(Self::Call("all".into(), all)),
        }
    }

    fn holds(&self, features: &BTreeSet<String>, debug: bool) -> bool {
        match self {
            Self::Flag(name) => {
                name == "true" || name == consts::FAMILY || debug && name == "debug_assertions"
            }
            Self::Pair(name, value) => match name.as_str() {
                "feature" => features.contains(value),
                "target_os" => value == consts::OS,
                "target_family" => value == consts::FAMILY,
                "target_arch" => value == consts::ARCH,
                "target_pointer_width" => *value == usize::BITS.to_string(),
                "target_endian" => (value == "little") == cfg!(target_endian = "little"),
                "target_vendor" => value == "apple" && cfg!(target_vendor = "apple"),
                "target_has_atomic" => true,
                "panic" => value == "unwind",
                _ => false,
            },
            Self::Call(operator, parts) => {
                let mut parts = parts.iter().map(|part| part.holds(features, debug));
                match operator.as_str() {
                    "all" => parts.all(|holds| holds),
                    "not" => !parts.any(|holds| holds),
                    _ => parts.any(|holds| holds),
                }
            }
        }
    }

    /// The value, if it is the same in every build of the server.
    fn constant(&self) -> Option<bool> {
        match self {
            Self::Flag(name) => match name.as_str() {
                "true" => Some(true),
                "false" | "test" | "doc" | "doctest" => Some(false),
                _ => None,
            },
            Self::Pair(..) => None,
            Self::Call(operator, parts) => {
                let values: Vec<_> = parts.iter().map(Self::constant).collect();
                let decisive = operator != "all";
                let value = match values.contains(&Some(decisive)) {
                    true => decisive,
                    false if values.contains(&None) => return None,
                    false => !decisive,
                };
                Some(value != (operator == "not"))
            }
        }
    }
}

impl syn::parse::Parse for Predicate {
    fn parse(input: syn::parse::ParseStream) -> syn::Result<Self> {
        let name = input.call(<syn::Ident as syn::ext::IdentExt>::parse_any)?.to_string();
        if input.parse::<Option<Token![=]>>()?.is_some() {
            let value =
                string_literal(&input.parse()?).ok_or_else(|| input.error("not a string"))?;
            Ok(Self::Pair(name, value))
        } else if input.peek(syn::token::Paren) {
            let inner;
            syn::parenthesized!(inner in input);
            let parts = Punctuated::<Self, Token![,]>::parse_terminated(&inner)?;
            Ok(Self::Call(name, parts.into_iter().collect()))
        } else {
            Ok(Self::Flag(name))
        }
    }
}

impl std::fmt::Display for Predicate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Flag(name) => f.write_str(name),
            Self::Pair(name, value) => write!(f, "{name} = {value:?}"),
            Self::Call(operator, parts) => {
                let parts: Vec<_> = parts.iter().map(Self::to_string).collect();
                write!(f, "{operator}({})", parts.join(", "))
            }
        }
    }
}
