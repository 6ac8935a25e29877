//! What is wrong with a `chapplin.toml` that is valid TOML, all at once.

use std::ops::Range;
use std::sync::Arc;

use serde::de::{self, DeserializeOwned};
use toml::de::{DeTable, DeValue};

use super::{Config, Dev, LATEST_EDITION, Pack, relative_path};
use crate::diagnostic::{Diagnostic, Place, Source};
use crate::project::CONFIG_FILE;

/// The folders that `chapplin build` and cargo write to.
const TAKEN_FOLDERS: [&str; 2] = ["dist", "target"];

struct Problem {
    rule: String,
    range: Range<usize>,
    help: String,
}

pub fn check(source: &Arc<Source>, table: &DeTable) -> anyhow::Result<()> {
    let section = |name| match table.get(name).map(|it| it.get_ref()) {
        Some(DeValue::Table(section)) => Some(section),
        _ => None,
    };
    let (top, dev) = (keys_of::<Config>(), keys_of::<Dev>());
    let mut problems = unknown_keys(table, top, (dev, "under `[dev]`"));
    if let Some(section) = section("dev") {
        problems.extend(unknown_keys(section, dev, (top, "above the first `[table]`")));
    }
    if let Some(section) = section("pack") {
        let elsewhere = (top, "above the first `[table]`");
        problems.extend(unknown_keys(section, keys_of::<Pack>(), elsewhere));
    }
    problems.extend(edition(table));
    problems.extend(folders(table));
    problems.extend(section("types").into_iter().flat_map(types));
    problems.sort_by_key(|it| it.range.start);

    let place = |problem: &Problem| Place::new(source, problem.range.clone());
    match &problems[..] {
        [] => Ok(()),
        [only] => Err(Diagnostic::error(&only.rule).at(place(only), "").help(&only.help).into()),
        all => {
            let title = Diagnostic::error(format!("`{CONFIG_FILE}` has {} problems", all.len()));
            Err(all
                .iter()
                .fold(title, |diagnostic, it| {
                    diagnostic.at(place(it), format!("{}; {}", it.rule, it.help))
                })
                .into())
        }
    }
}

/// `elsewhere` has the keys of the other table, and says where that is.
fn unknown_keys(table: &DeTable, known: &[&str], elsewhere: (&[&str], &str)) -> Vec<Problem> {
    let unknown = table.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
    let problem = |key: &toml::Spanned<std::borrow::Cow<str>>| {
        let name: &str = key.get_ref();
        let distance = |it: &&&str| strsim::damerau_levenshtein(&name.to_lowercase(), it);
        let is_near = |it: &&&str| {
            distance(it) <= it.len().div_ceil(3)
                || name.starts_with(**it)
                || name.len() > 2 && it.starts_with(name)
        };
        let help = match known.iter().filter(is_near).min_by_key(distance) {
            _ if elsewhere.0.contains(&name) => format!("move it {}", elsewhere.1),
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the keys here are `{}`", known.join("`, `")),
        };
        Problem { rule: format!("unknown key `{name}`"), range: key.span(), help }
    };
    unknown.map(problem).collect()
}

fn edition(table: &DeTable) -> Option<Problem> {
    let value = table.get("edition")?;
    let number = value.get_ref().as_integer().and_then(|it| it.as_str().parse::<u32>().ok());
    let is_known = number.is_some_and(|it| (1..=LATEST_EDITION).contains(&it));
    (!is_known).then(|| Problem {
        rule: format!("this chapplin knows the editions 1 to {LATEST_EDITION}"),
        range: value.span(),
        help: format!("write `edition = {LATEST_EDITION}`, or install a newer chapplin"),
    })
}

fn folders(table: &DeTable) -> Vec<Problem> {
    // Each key is also its default.
    let folders = ["tools", "resources", "prompts"].map(|key| {
        let value = table.get(key);
        let path = relative_path(value.and_then(|it| it.get_ref().as_str()).unwrap_or(key));
        (key, path, value.map(toml::Spanned::span))
    });
    let problem = |(key, path, range): &(&str, Result<String, &str>, Option<Range<usize>>)| {
        let range = range.clone()?;
        let rule = match path {
            Err(rule) => (*rule).to_owned(),
            Ok(path) if path == "src" => {
                "cannot be `src` itself, which holds the root of the crate".into()
            }
            Ok(path) => match TAKEN_FOLDERS.iter().find(|it| is_within(path, it)) {
                Some(taken) => format!("cannot be in `{taken}`, which builds write to"),
                None => {
                    let overlaps =
                        |other: &String| is_within(path, other) || is_within(other, path);
                    let (other, ..) = folders
                        .iter()
                        .find(|it| it.0 != *key && it.1.as_ref().is_ok_and(overlaps))?;
                    format!("must be apart from that of the {other}")
                }
            },
        };
        let help = format!("name a folder of its own in the project, such as `src/{key}`");
        Some(Problem { rule: format!("the folder of the {key} {rule}"), range, help })
    };
    folders.iter().filter_map(problem).collect()
}

fn is_within(path: &str, folder: &str) -> bool {
    std::path::Path::new(path).starts_with(folder)
}

fn types(table: &DeTable) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (key, value) in table {
        let is_name = |name: &str| {
            let name = name.trim_start_matches("r#");
            !name.is_empty() && name.chars().all(unicode_ident::is_xid_continue)
        };
        if !key.get_ref().split("::").all(is_name) {
            problems.push(Problem {
                rule: "a key under `[types]` must be a Rust path without arguments".into(),
                range: key.span(),
                help: "write it as in `\"ulid::Ulid\"` or `\"crate::ids::UserId\"`".into(),
            });
        }
        if value.get_ref().as_str().is_some_and(|it| !is_one_type(it)) {
            problems.push(Problem {
                rule: "a value under `[types]` must be one TypeScript type, without comments"
                    .into(),
                range: value.span(),
                help: "write it as in `\"string\"` or `\"{ id: number }\"`".into(),
            });
        }
    }
    problems
}

/// Whether the TypeScript is balanced, so that it cannot change the declarations around it.
fn is_one_type(text: &str) -> bool {
    let mut open = Vec::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (open.last(), character) {
            (Some('"' | '\'' | '`'), '\\') => drop(characters.next()),
            (Some(&closer), _) if closer == character => drop(open.pop()),
            (Some('"' | '\'' | '`'), _) => {}
            (_, '"' | '\'' | '`') => open.push(character),
            (_, '(') => open.push(')'),
            (_, '[') => open.push(']'),
            (_, '{') => open.push('}'),
            (_, '<') => open.push('>'),
            (_, '=') if characters.next_if_eq(&'>').is_some() => {}
            (_, ')' | ']' | '}' | '>' | '/') | (None, ';' | ',' | '=') => return false,
            _ => {}
        }
    }
    open.is_empty() && !text.trim().is_empty()
}

/// The keys of a struct. A derived `Deserialize` passes them to `deserialize_struct`.
fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct FieldRecorder<'a>(&'a mut &'static [&'static str]);

    impl<'de> de::Deserializer<'de> for FieldRecorder<'_> {
        type Error = de::value::Error;

        fn deserialize_struct<V: de::Visitor<'de>>(
            self,
            _: &str,
            keys: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = keys;
            self.deserialize_any(visitor)
        }

        fn deserialize_any<V: de::Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("there is no value"))
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys = &[][..];
    let _ = T::deserialize(FieldRecorder(&mut keys));
    keys
}
