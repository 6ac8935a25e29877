//! The server's build script. It watches the definitions' folders, so cargo runs it for each edit there.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::BuildScript;
use futures::StreamExt;
use walkdir::WalkDir;

use super::invocation::Invocation;
use crate::dev::process::{Group, lines};

/// What a build script printed when cargo last ran it.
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
    pub invocation: Invocation,
    pub printed: Printed,
}

impl Script {
    /// Runs it again. With the same output, rustc's command is the same too.
    pub async fn prints_the_same(&self, folder: &Path) -> bool {
        let Ok((mut group, pipes)) = Group::spawn(self.invocation.command(folder)) else {
            return false;
        };
        let (printed, _) = tokio::join!(
            lines(pipes.stdout, usize::MAX).collect::<Vec<_>>(),
            lines(pipes.stderr, usize::MAX).count(),
        );
        group.wait().await.is_ok_and(|status| status.success())
            && printed == self.printed.lines
            && !wrote_files(&self.invocation)
    }
}

/// A script that writes to `OUT_DIR` has more effect than its output shows, so only cargo runs it.
pub fn wrote_files(script: &Invocation) -> bool {
    script.variable("OUT_DIR").is_none_or(|folder| {
        let mut entries = WalkDir::new(folder).into_iter();
        entries.any(|entry| entry.is_ok_and(|it| it.file_type().is_file()))
    })
}
