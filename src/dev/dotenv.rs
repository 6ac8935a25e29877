//! A project's `.env`. dotenvy parses it; a value that comes out differently than it was written
//! gets a warning.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::diagnostic::{Diagnostic, Source};

pub const ENV_FILE: &str = ".env";

pub type Variables = BTreeMap<String, String>;

/// No error or warning quotes a value: it may be a secret, and they reach the dev page.
#[derive(Debug, Default, PartialEq)]
pub struct DotEnv {
    pub variables: Variables,
    pub warnings: Vec<Diagnostic>,
}

/// Leaves out the variables that this process's environment has, since those win.
pub fn read(root: &Path) -> Result<DotEnv> {
    let mut file = read_whole(root)?;
    file.variables.retain(|name, _| std::env::var_os(name).is_none());
    Ok(file)
}

pub fn read_whole(root: &Path) -> Result<DotEnv> {
    match std::fs::read_to_string(root.join(ENV_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(DotEnv::default()),
        // Python's virtual environments go by the same name.
        Err(_) if root.join(ENV_FILE).is_dir() => Ok(DotEnv::default()),
        text => parse(&text.context("cannot read `.env`")?),
    }
}

fn parse(text: &str) -> Result<DotEnv> {
    let text = &Source::new(ENV_FILE, text).text;
    // `${NAME}` of a variable that is set is plainly meant to be replaced, so it gets no warning.
    let expand = |text: String, (name, value): (String, String)| {
        text.replace(&format!("${{{name}}}"), &value)
    };
    let real = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut expanded = real.fold(text.clone(), expand);

    let mut file = DotEnv::default();
    let mut position = "the first entry".to_owned();
    for entry in dotenvy::from_read_iter(text.as_bytes()) {
        let Ok((name, value)) = entry else {
            bail!(
                Diagnostic::error(format!("{position} in `{ENV_FILE}` is not valid"))
                    .in_file(ENV_FILE)
                    .help("write `NAME=value`, or `NAME='value'` if it has spaces or backslashes")
            );
        };
        position = format!("the entry after `{name}`");
        if std::env::var_os(&name).is_some() {
            file.variables.insert(name, value);
            continue;
        }
        if ![text, &expanded].iter().any(|text| assigns(text, &name, &value)) {
            file.warnings.push(altered(&name));
        }
        expanded = expand(expanded, (name.clone(), value.clone()));
        file.variables.insert(name, value);
    }
    Ok(file)
}

/// Whether `text` holds `name=value` to the letter, with or without quotes around the value.
fn assigns(text: &str, name: &str, value: &str) -> bool {
    let starts = text.match_indices(name).map(|(start, _)| start).filter(|start| {
        let before = text[..*start].rsplit('\n').next().unwrap_or_default();
        ["", "export"].contains(&before.trim())
    });
    let mut written =
        starts.filter_map(|start| text[start + name.len()..].trim_start().strip_prefix('='));
    written.any(|written| {
        let spellings = ["", "'", "\""].map(|quote| format!("{quote}{value}{quote}"));
        let mut rests = (spellings.iter())
            .filter_map(|it| written.trim_start_matches([' ', '\t']).strip_prefix(it));
        // A space after the `#` tells a comment from a value such as `#ff0000`.
        rests.any(|rest| {
            rest.chars().next().is_none_or(char::is_whitespace) || rest.starts_with("# ")
        })
    })
}

fn altered(name: &str) -> Diagnostic {
    Diagnostic::warning(format!("the server does not get `{name}` as `{ENV_FILE}` spells it"))
        .in_file(ENV_FILE)
        .note("outside single quotes, `$WORD` is a variable, `\\` escapes, and quotes are dropped")
        .help(format!(
            "write `{name}='…'` to keep every character, or `${{OTHER}}` for a variable that is set"
        ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let clean = parse("A=1\n# note\nexport B=\"two words\"\n").unwrap();
        assert_eq!(clean.variables["B"], "two words");
        let marked = parse("\u{feff}A=1\r\n# note\r\nexport B=\"two words\"\r\n").unwrap();
        assert_eq!(marked, clean);
    }

    #[test]
    fn a_bad_entry_is_located_but_not_shown() {
        for value in ["open sesame", r"C:\Users\sesame"] {
            let error = parse(&format!("A=1\nKEY={value}\n")).unwrap_err().to_string();
            assert!(error.contains("the entry after `A`"), "{error}");
            assert!(error.contains("NAME='value'") && !error.contains("sesame"), "{error}");
        }
    }

    #[test]
    fn warns_of_each_value_that_is_not_as_written() {
        for (written, value, warns) in [
            ("tr$ain9", "tr", true),
            ("${UNSET_NAME}/x", "/x", true),
            (r#""C:\new""#, "C:\new", true),
            (r#"{"a":1}"#, "{a:1}", true),
            ("#ff0000", "", true),
            ("'tr$ain9' # note", "tr$ain9", false),
            (r"'C:\new'", r"C:\new", false),
            ("'${BASE}'", "${BASE}", false),
            (" \"${BASE}/two\nlines\"", "one/two\nlines", false),
            ("a#b", "a#b", false),
            ("", "", false),
            (" # to do", "", false),
        ] {
            let file = parse(&format!("BASE=one\n# KEY={value:?}\nKEY={written}\n")).unwrap();
            assert_eq!(file.variables["KEY"], value);
            assert_eq!(file.warnings, Vec::from_iter(warns.then(|| altered("KEY"))), "{written}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_value_changes_silently(written in r#"[an1é][an1é$\\"'{}#=]{0,8}"#) {
            if let Ok(file) = parse(&format!("KEY={written}\n")) {
                prop_assert_eq!(file.warnings.is_empty(), file.variables["KEY"] == written);
            }
        }
    }
}
