//! One call of the linker, with all that rustc removes afterwards. It can be compared and repeated.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, ensure};
use futures::StreamExt;
use walkdir::{DirEntry, WalkDir};

use super::stand_in::Call;
use crate::dev::process::Group;

/// Two that are equal make the same executable from the same [`inputs`](Self::inputs).
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    /// With no arguments.
    call: Call,
    arguments: Vec<Argument>,
}

/// rustc gives its temporary files new names on each run.
#[derive(Debug, Clone, PartialEq)]
enum Argument {
    Output,
    Object(Vec<u8>),
    /// Where it would put stubs for `raw-dylib` imports.
    EmptyFolder,
    Other(OsString),
}

impl Link {
    /// `None` if the call has a temporary file that we cannot put back.
    pub fn of(call: &Call, output: &Path) -> Option<Self> {
        let arguments = call.arguments.iter().map(|it| Argument::of(it.as_ref(), output));
        Some(Self {
            arguments: arguments.collect::<Option<_>>()?,
            call: Call { arguments: Vec::new(), ..call.clone() },
        })
    }

    /// The files that it names, and those in the folders that it names. They outlast rustc.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let named = self.arguments.iter().filter_map(|argument| match argument {
            Argument::Other(text) => Some(self.call.folder.join(text)),
            _ => None,
        });
        let entries = named.flat_map(|it| WalkDir::new(it).max_depth(1).follow_links(true));
        entries.flatten().filter(|it| it.file_type().is_file()).map(DirEntry::into_path).collect()
    }

    /// Makes the executable in `folder`, which it empties first. Any output counts as a failure.
    pub async fn run(&self, folder: &Path) -> Result<PathBuf> {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir(folder)?;
        let executable = folder.join("server");
        let mut command = self.call.command();
        for (index, argument) in self.arguments.iter().enumerate() {
            let temporary = folder.join(format!("{index}.o"));
            match argument {
                Argument::Output => command.arg(&executable),
                Argument::Object(bytes) => {
                    fs::write(&temporary, bytes)?;
                    command.arg(temporary)
                }
                Argument::EmptyFolder => {
                    fs::create_dir(&temporary)?;
                    command.arg(temporary)
                }
                Argument::Other(text) => command.arg(text),
            };
        }
        command.stdin(Stdio::null());
        let (mut group, pipes) = Group::spawn(command)?;
        ensure!(pipes.lines(4096).count().await == 0 && group.wait().await?.success());
        Ok(executable)
    }
}

impl Argument {
    fn of(path: &Path, output: &Path) -> Option<Self> {
        let folder = output.parent()?;
        let has = |extension: &str| path.extension().is_some_and(|it| it == extension);
        if path == output {
            Some(Self::Output)
        } else if !path.starts_with(folder) || (has("rlib") && path.parent() == Some(folder)) {
            Some(Self::Other(path.into()))
        } else if has("o") {
            fs::read(path).ok().map(Self::Object)
        } else {
            fs::read_dir(path).ok()?.next().is_none().then_some(Self::EmptyFolder)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A link as rustc would ask for it, with temporary files named after `run`.
    fn link(deps: &Path, run: &str, object: &str, flag: &str) -> Option<Link> {
        let (file, stubs) = (deps.join(format!("main.{run}.o")), deps.join(run));
        fs::write(&file, object).unwrap();
        fs::create_dir_all(&stubs).unwrap();
        let output = deps.join("main");
        let arguments =
            [file, deps.join("liba.rlib"), "-L".into(), stubs, flag.into(), output.clone()];
        let arguments = arguments.map(OsString::from).into();
        Link::of(&Call { arguments, variables: Default::default(), folder: deps.into() }, &output)
    }

    #[test]
    fn compares_bytes_and_flags_but_not_temporary_names() {
        let deps = tempfile::tempdir().unwrap();
        let first = link(deps.path(), "first", "code", "-pie").unwrap();
        assert_eq!(link(deps.path(), "second", "code", "-pie").unwrap(), first);
        assert_ne!(link(deps.path(), "first", "edoc", "-pie").unwrap(), first);
        assert_ne!(link(deps.path(), "first", "code", "-static").unwrap(), first);
    }

    #[test]
    fn reads_the_libraries_that_it_names_and_those_in_its_folders() {
        let (deps, native) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let files = [deps.path().join("liba.rlib"), native.path().join("libb.a")];
        files.iter().for_each(|file| fs::write(file, "").unwrap());
        let link = link(deps.path(), "first", "code", native.path().to_str().unwrap()).unwrap();
        assert_eq!(link.inputs(), files);
    }

    #[test]
    fn refuses_other_temporary_files() {
        let deps = tempfile::tempdir().unwrap();
        let altered = deps.path().join("first/liba.rlib");
        assert!(link(deps.path(), "first", "code", "-pie").is_some());
        fs::write(&altered, "").unwrap();
        assert_eq!(link(deps.path(), "first", "code", "-pie"), None);
        assert_eq!(link(deps.path(), "second", "code", altered.to_str().unwrap()), None);
    }
}
