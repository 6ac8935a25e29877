//! From a document's names, which are any text, to identifiers, file names and argument names.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::codegen::{MAX_HOST_NAME, fits_tool_name, is_keyword};

/// What a type may not be called, since the generated files use these names.
const RESERVED_TYPES: &str = "BTreeMap Box Default Deserialize Err From Input Into JsonSchema Map \
    Method None Nullable Ok Option Result Self Send Serialize Sized Some String Style Sync Value Vec \
    Answer App Content Contents Ctx DisplayMode Error Icon LogLevel Partial Permission Prompt \
    PromptMessage Reply Resource ResourceLink Sampling Tool Visibility";
/// Names of our own files and modules, and the devices that Windows has in every folder.
const RESERVED_MODULES: &str =
    "client types mod aux con nul prn com1 com2 com3 com4 lpt1 lpt2 lpt3";

/// Names that must differ from each other, whatever their case: some become files.
#[derive(Clone, Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn of_types() -> Self {
        Self(RESERVED_TYPES.split(' ').map(str::to_ascii_lowercase).collect())
    }

    pub fn of_modules() -> Self {
        Self(RESERVED_MODULES.split(' ').map(str::to_owned).collect())
    }

    /// False if it was taken.
    pub fn insert(&mut self, name: &str) -> bool {
        self.0.insert(name.to_ascii_lowercase())
    }

    /// Takes the first free one of `wanted`, or else the last with a number. Names are ASCII.
    pub fn claim(&mut self, wanted: &[&str], separator: &str, max_length: usize) -> String {
        let with_suffix = |name: &str, suffix: &str| {
            let room = max_length - suffix.len();
            let name = if name.len() > room { name[..room].trim_end_matches('_') } else { name };
            format!("{name}{suffix}")
        };
        let last = wanted.last().copied().unwrap_or_default();
        let numbered = (2..).map(|number| with_suffix(last, &format!("{separator}{number}")));
        let mut candidates = wanted.iter().map(|name| with_suffix(name, "")).chain(numbered);
        candidates.find(|name| self.insert(name)).unwrap_or_default()
    }
}

/// An identifier in snake case. `noun` stands for, or goes before, text that starts with no letter.
pub fn snake(text: &str, noun: &str) -> String {
    let name = ascii_words(text).to_snake_case();
    match name.chars().next() {
        None => noun.to_owned(),
        Some('0'..='9') => format!("{noun}_{name}"),
        _ if is_keyword(&name) => format!("{name}_"),
        _ => name,
    }
}

/// As [`snake`], for a type or a variant.
pub fn camel(text: &str, noun: &str) -> String {
    let mut name = ascii_words(text).to_upper_camel_case();
    if !name.starts_with(char::is_alphabetic) || is_keyword(&name) {
        name.insert_str(0, noun);
    }
    // `a.b.c` would be `ABC`, which clippy refuses.
    if name.bytes().all(|it| it.is_ascii_uppercase()) {
        name[1..].make_ascii_lowercase();
    }
    name
}

/// The API's own name for an argument, if hosts take it.
pub fn argument(name: &str) -> String {
    match (1..=MAX_HOST_NAME).contains(&name.len()) && name.chars().all(fits_tool_name) {
        true => name.to_owned(),
        false => snake(name, "value").trim_end_matches('_').to_owned(),
    }
}

fn ascii_words(text: &str) -> String {
    text.replace(|it: char| !it.is_ascii_alphanumeric(), " ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_gives_valid_and_distinct_names(
            texts in prop::collection::vec("self|Self|type|[aA_0 \\[é]{0,3}|.{0,90}", 1..20),
        ) {
            let (mut scope, mut seen) = (Scope::default(), HashSet::new());
            for text in &texts {
                let field = scope.claim(&[&snake(text, "field")], "_", 20);
                prop_assert!(field.len() <= 20 && seen.insert(field.clone()));
                prop_assert!(syn::parse_str::<syn::Ident>(&field).is_ok(), "{field}");
                prop_assert!(syn::parse_str::<syn::Ident>(&camel(text, "Value")).is_ok());
                prop_assert!(argument(text).chars().all(fits_tool_name));
            }
        }
    }
}
