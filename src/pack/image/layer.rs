//! Tar archives that depend only on what is put in them.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};

pub struct Tar {
    builder: Builder<Vec<u8>>,
    folders: HashSet<String>,
}

impl Default for Tar {
    fn default() -> Self {
        Self { builder: Builder::new(Vec::new()), folders: HashSet::new() }
    }
}

impl Tar {
    /// Adds the folders above it too, since engines differ on the mode of one that is only implied.
    pub fn file(&mut self, path: &str, mode: u32, contents: &[u8]) -> Result<()> {
        for (end, _) in path.match_indices('/') {
            self.folder(&path[..end], 0o755, 0)?;
        }
        self.append(path, EntryType::Regular, mode, 0, contents)
    }

    pub fn folder(&mut self, path: &str, mode: u32, owner: u64) -> Result<()> {
        match self.folders.insert(path.to_owned()) {
            true => self.append(path, EntryType::Directory, mode, owner, &[]),
            false => Ok(()),
        }
    }

    fn append(
        &mut self,
        path: &str,
        kind: EntryType,
        mode: u32,
        owner: u64,
        contents: &[u8],
    ) -> Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_uid(owner);
        header.set_gid(owner);
        header.set_mtime(0);
        header.set_size(contents.len() as u64);
        Ok(self.builder.append_data(&mut header, path, contents)?)
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.builder.into_inner()?)
    }
}

pub fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
