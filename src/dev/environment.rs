//! The server's environment: `.env`, and the variables through which `dev` configures it.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::dotenv::{self, Variables};
use super::{Options, Problem};

const SECRET: &str = "CHAPPLIN_SECRET";

/// The part that is the same for every server of one run.
pub struct Environment {
    fixed: Variables,
    secret: String,
}

impl Environment {
    /// `url` is the front's own origin, and `store` a new folder for what must outlast a rebuild.
    pub fn new(options: &Options, url: &str, store: &Path) -> Result<Self> {
        std::fs::create_dir(store)?;
        let mut secret = [0_u8; 32];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a secret: {error}"))?;
        let fixed = [
            ("CHAPPLIN_HOST", "127.0.0.1".to_owned()),
            ("CHAPPLIN_PORT", "0".to_owned()),
            ("CHAPPLIN_SUPERVISED", "1".to_owned()),
            ("CHAPPLIN_ALLOW_HOST", options.allow_hosts.join(",")),
            ("CHAPPLIN_ALLOW_ORIGIN", options.allow_origins.join(",")),
            ("CHAPPLIN_DEV_URL", url.to_owned()),
            ("CHAPPLIN_DEV_STORE", store.to_string_lossy().into_owned()),
        ];
        let public = options.public_url.clone().map(|url| ("CHAPPLIN_PUBLIC_URL", url));
        let fixed = fixed.into_iter().chain(public);
        Ok(Self {
            fixed: fixed.map(|(name, value)| (name.to_owned(), value)).collect(),
            secret: secret.iter().map(|byte| format!("{byte:02x}")).collect(),
        })
    }

    /// What to add to `dev`'s own environment, or `None` if one of the problems is an error.
    pub fn load(&self, root: &Path) -> (Option<Variables>, Vec<Problem>) {
        let file = match dotenv::read(root) {
            Ok(file) => file,
            Err(error) => return (None, vec![error.into()]),
        };
        let mut variables = file.variables;
        let secret = variables.get(SECRET).map(Into::into).or_else(|| std::env::var_os(SECRET));
        if secret.is_none_or(|it| it.is_empty()) {
            variables.insert(SECRET.to_owned(), self.secret.clone());
        }
        variables.extend(self.fixed.clone());
        (Some(variables), file.warnings.iter().map(Problem::from).collect())
    }
}
