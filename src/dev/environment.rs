//! The server's environment: `.env`, and the variables through which `dev` steers it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::Options;
use crate::diagnostic::{Diagnostic, Source};

pub const ENV_FILE: &str = ".env";

/// What is added to the environment that `dev` itself has.
pub type Variables = BTreeMap<String, String>;

/// The part that is the same for every server of one run.
pub struct Environment {
    fixed: Variables,
    secret: String,
}

impl Environment {
    pub fn new(options: &Options) -> Result<Self> {
        let mut secret = [0_u8; 32];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a secret: {error}"))?;
        let fixed = [
            ("CHAPPLIN_HOST", "127.0.0.1".to_owned()),
            ("CHAPPLIN_PORT", "0".to_owned()),
            ("CHAPPLIN_SUPERVISED", "1".to_owned()),
            ("CHAPPLIN_ALLOW_HOST", options.allow_hosts.join(",")),
            ("CHAPPLIN_ALLOW_ORIGIN", options.allow_origins.join(",")),
        ];
        Ok(Self {
            fixed: fixed.map(|(name, value)| (name.to_owned(), value)).into(),
            secret: secret.iter().map(|byte| format!("{byte:02x}")).collect(),
        })
    }

    /// A variable that is really set wins over `.env`, and `dev`'s own win over both.
    pub fn load(&self, root: &Path) -> Result<Variables> {
        let mut variables = Variables::from([("CHAPPLIN_SECRET".into(), self.secret.clone())]);
        match std::fs::read_to_string(root.join(ENV_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            // Python's virtual environments go by the same name.
            Err(_) if root.join(ENV_FILE).is_dir() => {}
            text => variables.extend(parse(&text.context("cannot read `.env`")?)?),
        }
        variables.retain(|name, _| std::env::var_os(name).is_none());
        variables.extend(self.fixed.clone());
        Ok(variables)
    }
}

fn parse(text: &str) -> Result<Variables> {
    let text = &Source::new(ENV_FILE, text).text;
    let mut variables = Variables::new();
    let mut last = None;
    for entry in dotenvy::from_read_iter(text.as_bytes()) {
        // The line may hold a secret, and errors reach the page, so it is never quoted.
        let Ok((name, value)) = entry else {
            let place = last
                .map_or("the first entry".to_owned(), |name| format!("the entry after `{name}`"));
            bail!(
                Diagnostic::error(format!("{place} in `{ENV_FILE}` is not valid"))
                    .in_file(ENV_FILE)
                    .help("write `NAME=value`, with quotes around a value that has spaces")
            );
        };
        last = Some(name.clone());
        variables.insert(name, value);
    }
    Ok(variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let clean = parse("A=1\n# note\nexport B=\"two words\"\n").unwrap();
        assert_eq!(clean["B"], "two words");
        let marked = parse("\u{feff}A=1\r\n# note\r\nexport B=\"two words\"\r\n").unwrap();
        assert_eq!(marked, clean);
    }

    #[test]
    fn a_bad_entry_is_located_but_not_shown() {
        let error = parse("A=1\nKEY=open sesame\n").unwrap_err().to_string();
        assert!(error.contains("the entry after `A`"), "{error}");
        assert!(!error.contains("sesame"), "{error}");
    }
}
