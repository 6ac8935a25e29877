//! Reading and replacing a host's configuration file, which is the user's and may hold secrets.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::{Host, Server};
use crate::diagnostic::Diagnostic;

const MAX_BYTES: u64 = 64 << 20;

pub struct ConfigFile {
    pub host: Host,
    pub path: PathBuf,
    /// Whether a new file is for its owner's eyes only.
    pub private: bool,
}

/// A change that is ready to be stored.
#[must_use]
pub struct Edit<'a> {
    file: &'a ConfigFile,
    text: String,
    /// Whether the file had an entry of this name.
    pub had_entry: bool,
}

/// Why a file cannot be edited. It quotes nothing, since the line may hold a secret.
#[derive(Debug)]
pub(super) struct Invalid {
    pub reason: String,
    /// The offset of the mistake in the text.
    pub offset: Option<usize>,
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Invalid {}

impl ConfigFile {
    /// Gives `None` if the file needs no change.
    pub fn adding(&self, name: &str, server: &Server) -> Result<Option<Edit<'_>>> {
        let had_entry = self.removing(name)?.is_some();
        self.edit(had_entry, |text| self.host.with_entry(text, name, server))
    }

    /// Gives `None` if the file has no such entry.
    pub fn removing(&self, name: &str) -> Result<Option<Edit<'_>>> {
        self.edit(true, |text| self.host.without_entry(text, name))
    }

    fn edit(
        &self,
        had_entry: bool,
        change: impl FnOnce(&str) -> Result<Option<String>>,
    ) -> Result<Option<Edit<'_>>> {
        let old = self.read().with_context(|| format!("cannot read `{}`", self.path.display()))?;
        let text = old.trim_start_matches('\u{feff}');
        let byte_order_mark = &old[..old.len() - text.len()];
        let new = change(text).map_err(|error| match error.downcast() {
            Ok(invalid) => anyhow!(self.refusal(text, invalid)),
            Err(error) => error,
        })?;
        Ok(new.map(|new| Edit { file: self, text: format!("{byte_order_mark}{new}"), had_entry }))
    }

    fn read(&self) -> Result<String> {
        match fs::metadata(&self.path) {
            Err(error) if self.path.is_symlink() => {
                bail!("it is a link that leads nowhere: {error}")
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            Ok(file) if !file.is_file() => bail!("it is not a file"),
            Ok(file) if file.len() > MAX_BYTES => bail!("it is over {} MiB", MAX_BYTES >> 20),
            _ => Ok(fs::read_to_string(&self.path)?),
        }
    }

    fn refusal(&self, text: &str, Invalid { reason, offset }: Invalid) -> Diagnostic {
        let mut place = self.path.display().to_string();
        if let Some(offset) = offset {
            let before = &text[..text.floor_char_boundary(offset)];
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            place += &format!(":{}:{column}", before.matches('\n').count() + 1);
        }
        Diagnostic::error(format!("the configuration of {} is not valid", self.host.title()))
            .in_file(place)
            .note(reason)
            .help("mend the file and run this again; it was not changed")
    }
}

impl Edit<'_> {
    pub fn store(self) -> Result<()> {
        let ConfigFile { path, private, .. } = self.file;
        replace(path, &self.text, *private)
            .with_context(|| format!("cannot write `{}`", path.display()))
    }
}

/// Unlike `Files::store`, this keeps the file's permissions, and a link into a folder of dotfiles.
fn replace(path: &Path, text: &str, private: bool) -> io::Result<()> {
    let path = if path.is_symlink() { dunce::canonicalize(path)? } else { path.to_owned() };
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut staged = match private || old.is_some() {
        true => tempfile::NamedTempFile::new_in(folder)?,
        false => tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?,
    };
    staged.write_all(text.as_bytes())?;
    if let Some(old) = old {
        // Under `sudo`, the file would otherwise become root's.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
        }
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.as_file().sync_all()?;
    staged.persist(&path)?;
    Ok(())
}
