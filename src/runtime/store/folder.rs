//! The table of `chapplin dev`: a file for each record, with its header on the first line.
//!
//! The servers before and after a rebuild share it, and it needs no Cargo feature. It blocks, syncs
//! nothing to disk and reads every header to list tasks, so it is not for production.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::local::{Header, Table};

/// The name of the subfolder, which is the version of the format.
const FORMAT: &str = "v1";
const EXTENSION: &str = "record";

pub(super) struct Folder(PathBuf);

impl Folder {
    pub fn new(path: &Path) -> Self {
        Self(path.join(FORMAT))
    }

    fn file(&self, key: &str) -> PathBuf {
        self.0.join(super::hash(key)).with_extension(EXTENSION)
    }

    fn headers(&self, wanted: impl Fn(&Header) -> bool) -> io::Result<Vec<Header>> {
        let mut headers = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let file = entry?.path();
            if file.extension().is_some_and(|extension| extension == EXTENSION) {
                headers.extend(read_header(&file)?.filter(&wanted));
            }
        }
        Ok(headers)
    }
}

impl Table for Folder {
    fn exclude_others(&self) -> io::Result<Option<File>> {
        fs::create_dir_all(&self.0)?;
        let lock =
            File::options().append(true).read(true).create(true).open(self.0.join("lock"))?;
        lock.lock().map(|()| Some(lock))
    }

    fn header(&self, key: &str) -> io::Result<Option<Header>> {
        read_header(&self.file(key))
    }

    fn value(&self, key: &str) -> io::Result<String> {
        let text = fs::read_to_string(self.file(key))?;
        Ok(text.split_once('\n').unwrap_or_default().1.to_owned())
    }

    fn set(&mut self, header: Header, value: String) -> io::Result<()> {
        // A server may be killed at any time, so it never writes a record in place.
        let draft = self.0.join("draft");
        fs::write(&draft, serde_json::to_string(&header)? + "\n" + &value)?;
        fs::rename(draft, self.file(&header.key))
    }

    fn remove(&mut self, key: &str) -> io::Result<()> {
        fs::remove_file(self.file(key))
    }

    fn held(&self) -> io::Result<Vec<Header>> {
        self.headers(|header| header.holder.is_some())
    }

    fn expired(&self, now: i64) -> io::Result<Vec<Header>> {
        self.headers(|header| header.expires <= now)
    }
}

/// A file that a power cut has damaged counts as absent.
fn read_header(file: &Path) -> io::Result<Option<Header>> {
    let file = match File::open(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let mut line = Vec::new();
    BufReader::new(file).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line).ok())
}
