//! Build scripts. The server's watches the definitions' folders, so cargo runs it for each edit there.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, PackageId};
use futures::StreamExt;
use walkdir::WalkDir;

use super::invocation::Invocation;
use super::stamp::Stamp;
use crate::dev::process::{Group, lines};

/// What a build script printed when cargo last ran it.
#[derive(Clone)]
pub struct Printed {
    lines: Vec<String>,
    /// The paths for which cargo runs it again.
    pub watched: Vec<PathBuf>,
}

impl Printed {
    pub fn read(script: &BuildScript, package_folder: &Path) -> Option<Self> {
        let text = fs::read_to_string(script.out_dir.with_file_name("output")).ok()?;
        let lines = text.lines().filter(|line| !line.is_empty());
        let directives = (lines.clone()).filter_map(|line| {
            let directive = line.strip_prefix("cargo:")?.trim_start_matches(':');
            directive.strip_prefix("rerun-if-")
        });
        let paths = (directives.clone()).filter_map(|directive| directive.strip_prefix("changed="));
        let mut watched: Vec<_> = paths.map(|it| package_folder.join(it.trim_end())).collect();
        if directives.count() == 0 {
            watched.push(package_folder.to_owned());
        }
        Some(Self { lines: lines.map(str::to_owned).collect(), watched })
    }
}

/// A script whose whole effect is what it prints.
pub struct Script {
    pub package: PackageId,
    folder: PathBuf,
    invocation: Invocation,
    printed: Printed,
    /// Of the watched paths, as its last run began. `None` if that is not known.
    stamp: Option<Stamp>,
}

impl Script {
    /// `None` if cargo did not run it in this build, or if only cargo may.
    pub fn find(
        commands: &[String],
        built: &Artifact,
        ran: &BuildScript,
        printed: &Printed,
    ) -> Option<Self> {
        let program = built.filenames.first()?.as_str();
        let invocation = (commands.iter())
            .filter_map(|line| Invocation::of_program(line, program))
            .find(|it| it.variable("OUT_DIR") == Some(ran.out_dir.as_str()))?;
        // After a script with `links`, cargo runs the scripts of the package's dependents too.
        if invocation.variable("CARGO_MANIFEST_LINKS").is_some() || wrote_files(&invocation) {
            return None;
        }
        Some(Self {
            package: ran.package_id.clone(),
            folder: built.manifest_path.parent()?.into(),
            invocation,
            printed: printed.clone(),
            stamp: None,
        })
    }

    /// Cargo also runs a script for every build while a path that it watches is missing.
    pub fn is_due(&self) -> bool {
        let watched = &self.printed.watched;
        self.stamp.is_none()
            || Stamp::of(watched) != self.stamp
            || !watched.iter().all(|path| path.exists())
    }

    /// Runs it again. With the same output, rustc's command is the same too.
    pub async fn prints_the_same(&mut self) -> bool {
        self.stamp = None;
        let stamp = Stamp::of(&self.printed.watched);
        let Ok((mut group, pipes)) = Group::spawn(self.invocation.command(&self.folder)) else {
            return false;
        };
        let (printed, _) = tokio::join!(
            lines(pipes.stdout, usize::MAX).collect::<Vec<_>>(),
            lines(pipes.stderr, usize::MAX).count(),
        );
        let same = group.wait().await.is_ok_and(|status| status.success())
            && printed == self.printed.lines
            && !wrote_files(&self.invocation);
        self.stamp = stamp.filter(|_| same);
        same
    }
}

/// A script that writes to `OUT_DIR` has more effect than its output shows, so only cargo runs it.
fn wrote_files(script: &Invocation) -> bool {
    script.variable("OUT_DIR").is_none_or(|folder| {
        let mut entries = WalkDir::new(folder).into_iter();
        entries.any(|entry| entry.is_ok_and(|it| it.file_type().is_file()))
    })
}
