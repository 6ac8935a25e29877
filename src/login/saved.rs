//! Sessions between commands: one file for each server's URL, which only the user can read.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::Session;

/// A file that cannot be read is replaced at the next sign-in.
pub fn load(url: &str) -> Option<Session> {
    serde_json::from_slice(&fs::read(folder().ok()?.join(file_name(url))).ok()?).ok()
}

pub fn save(url: &str, session: &Session) -> Result<()> {
    let folder = folder()?;
    let write = || -> Result<()> {
        fs::create_dir_all(&folder)?;
        // A temporary file has the mode 600 from the start.
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(&serde_json::to_vec(session)?)?;
        file.persist(folder.join(file_name(url)))?;
        Ok(())
    };
    write().with_context(|| format!("cannot keep the sign-in in `{}`", folder.display()))
}

pub fn remove(url: &str) -> Result<()> {
    let file = folder()?.join(file_name(url));
    match fs::remove_file(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove `{}`", file.display())),
    }
}

fn folder() -> Result<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" };
    let state = env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    let state = state.or_else(|| Some(env::home_dir()?.join(".local").join("state")));
    Ok(state.context("there is no home folder to keep the sign-in in")?.join("chapplin/sign-ins"))
}

/// In hexadecimal, since some file systems ignore case.
fn file_name(url: &str) -> String {
    Sha256::digest(url).iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ".json"
}
